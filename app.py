"""Start the app. This file is also a Hugging Face Space's entry point."""

from seq2seq_core.ui import serve

if __name__ == "__main__":
    serve()
