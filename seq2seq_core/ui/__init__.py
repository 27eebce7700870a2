"""The app: one file a tab. It draws what `seq2seq_core.service` computes."""


def serve(model: str | None = None, host: str | None = None, port: int | None = None) -> None:
    """Run the app until it is interrupted. `model` is the one to open on: a name, folder or Hub repo."""
    from seq2seq_core.ui.server import run  # here, so that `ui.charts` can be used without Gradio

    run(model, host, port)
