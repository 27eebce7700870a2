"""How much one request may ask for. Each limit is well above ordinary use, and a refusal names it."""

TEXT_CHARACTERS = 20_000
SENTENCE_TOKENS = 256  # about 180 words
BEAM_SIZE = 32
SAMPLES = 32
REFERENCES = 20
