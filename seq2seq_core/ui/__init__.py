"""The app: one file a tab. It draws what `seq2seq_core.service` computes."""


def serve(model: str | None = None, host: str | None = None, port: int | None = None) -> None:
    """Run the app until it is interrupted. `model` is the one to open on: a name, folder or Hub repo."""
    # These imports are slow, and `ui.charts` has to be usable without them.
    from seq2seq_core.service import Service
    from seq2seq_core.ui.server import run

    service = Service(model)
    pool = service.pool
    # A damaged checkpoint is reported at once, to whoever named it. The page does not wait for the default.
    if model is not None and not pool.entries[pool.default].needs_download:
        pool.translators.start(pool.default).result()
    run(service, host, port)
