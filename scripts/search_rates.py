"""Try a few learning rates on short runs of each recipe, and print a table of their validation losses.

python scripts/search_rates.py FOLDER RECIPE...

The runs stay in FOLDER, so a search that was stopped goes on where it was.
"""

import sys
from dataclasses import replace
from pathlib import Path

from seq2seq_core.training.recipe import load_recipe
from seq2seq_core.training.run import train

RATES = (2e-3, 4e-3, 8e-3, 1.6e-2)
SHARE = 0.25  # of one pass


def main() -> None:
    folder, *names = sys.argv[1:]
    for name in names:
        short = replace(load_recipe(name), passes=1, pass_share=SHARE)
        for rate in RATES:
            (record,) = train(replace(short, learning_rate=rate), Path(folder, f"{Path(name).stem}-{rate:g}"))
            print(
                name,
                rate,
                f"{record.validation_loss:.3f}",
                f"{record.validation_chrf:.1f}",
                sep="\t",
                flush=True,
            )


if __name__ == "__main__":
    main()
