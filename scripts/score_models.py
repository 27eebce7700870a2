"""Score shipped models at beam 5, and record the figures in their checkpoints and model cards.

python scripts/score_models.py [--builtin-only] MODEL...

FLORES-200 devtest is scored too if flores200-devtest.eng and .fra are in the data folder.
"""

import argparse
import json

from seq2seq_core import Translator, catalog, checkpoint
from seq2seq_core.data.corpora import data_folder, load_test_set
from seq2seq_core.data.pairs import read_pairs
from seq2seq_core.data.split import group
from seq2seq_core.evaluation.chrf import corpus_chrf
from seq2seq_core.training.card import write_card


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--builtin-only", action="store_true", help="t5-base takes long over the other sets")
    arguments = parser.parse_args()
    sets = {"Built-in set": load_test_set("builtin")}
    if not arguments.builtin_only:
        sets["Tatoeba test split"] = load_test_set("tatoeba")
        flores = [data_folder() / f"flores200-devtest.{language}" for language in ("eng", "fra")]
        if all(path.exists() for path in flores):
            sets["FLORES-200 devtest"] = group(read_pairs(*flores))
    for name in arguments.models:
        translator, scores = Translator.load(name), {}
        for label, items in sets.items():
            outputs = [result.text for result in translator.translate([item.source for item in items])]
            scores[label] = round(corpus_chrf(outputs, [item.references for item in items]) or 0, 2)
            print(name, label, scores[label], sep="\t", flush=True)
        if translator.folder:
            checkpoint.write_json(translator.folder / checkpoint.SCORES, scores)
            write_card(translator.folder)
        else:
            path = catalog.SHIPPED / "pretrained-scores.json"
            earlier = json.loads(path.read_bytes()) if path.exists() else {}
            checkpoint.write_json(path, earlier | {name: scores})


if __name__ == "__main__":
    main()
