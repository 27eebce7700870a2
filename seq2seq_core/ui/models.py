"""The Models tab: what each model is, how large, how good, and how its training went."""

from seq2seq_core import catalog
from seq2seq_core.service import Service
from seq2seq_core.service.inputs import Settings
from seq2seq_core.ui import charts
from seq2seq_core.ui.forms import Form
from seq2seq_core.ui.render import render


def build(service: Service) -> None:
    form = Form("models")
    form.place_view(render("loading", what="the models' facts"))
    form.connect(service, draw)


async def draw(service: Service, settings: Settings, visitor: str) -> str:
    names = dict.fromkeys([*catalog.CLASSROOM, *service.pool.entries])  # in the order of the lesson
    models = [await service.facts.get(name) for name in names]
    histories = {facts.name: facts.history for facts in models if facts.history}
    return render(
        "models",
        models=models,
        sets=list(dict.fromkeys(name for facts in models for name in facts.scores)),
        chrf_figure=charts.training_chart(histories, "validation_chrf", "Validation chrF, greedy"),
        loss_figure=charts.training_chart(histories, "validation_loss", "Loss for each token"),
    )
