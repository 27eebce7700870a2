"""The app: one file a tab. It draws what `seq2seq_core.service` computes."""


def serve(model: str | None = None, host: str | None = None, port: int | None = None) -> None:
    """Run the app until it is interrupted. `model` is the one to open on: a name, folder or Hub repo."""
    # These imports are slow, and `ui.charts` has to be usable without them.
    from seq2seq_core.service import Service

    service = Service(model)
    pool = service.pool
    at_hand = not pool.entries[pool.default].needs_download
    loading = pool.translators.start(pool.default) if at_hand else None  # on one core, while Gradio imports
    from seq2seq_core.ui.server import run

    if loading:
        loading.result()  # a damaged checkpoint is reported at once, to whoever can mend it
    run(service, host, port)
