"""Each model's colour and marker, the same in every tab.

The colours are Okabe and Ito's, which colour-blind readers can tell apart. The markers say it a second time.
"""

_MODELS = {
    "t5-tuned": ("#0072B2", "circle"),
    "transformer": ("#009E73", "diamond"),
    "gru-attention": ("#CC79A7", "triangle-up"),
    "ssm": ("#E69F00", "square"),
    "gru": ("#D55E00", "triangle-down"),
    "t5-small": ("#56B4E9", "pentagon"),
    "t5-base": ("#808080", "hexagon"),
}
_OWN = "#7B5FC4", "cross"  # the one that `serve --model` adds


def color(model: str) -> str:
    return _MODELS.get(model, _OWN)[0]


def marker(model: str) -> str:
    return _MODELS.get(model, _OWN)[1]
