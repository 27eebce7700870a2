"""Hand one of our Transformers, T5 included, to CTranslate2."""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import TransformerSpec

from seq2seq_core import Translator
from seq2seq_core.models import t5
from seq2seq_core.models.layers import sinusoids
from seq2seq_core.text.tokenizer import END, PAD


def _array(variable: Any) -> np.ndarray:
    return np.ascontiguousarray(np.asarray(variable[...]).T)


def _linear(spec: Any, linear: Any) -> None:
    spec.weight = _array(linear.kernel)
    if linear.bias is not None:
        spec.bias = _array(linear.bias)


def _norm(spec: Any, norm: Any) -> None:
    spec.gamma = _array(norm.scale)
    if getattr(norm, "bias", None) is not None:
        spec.beta = _array(norm.bias)


def export(translator: Translator, folder: Path) -> None:
    """Tokens are named by their ids, so that our tokenizer can serve both engines."""
    settings, model, is_t5 = translator.config.settings(), translator.model, bool(translator.config.base)
    depths = settings.encoder_layers, settings.decoder_layers
    spec = TransformerSpec.from_config(depths, settings.heads, relative_attention_bias=is_t5, rms_norm=is_t5)
    table = _array(model.decoder.embedding.table)
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = spec.decoder.projection.weight = (
        table
    )
    for side, ours in ((spec.encoder, model.encoder), (spec.decoder, model.decoder)):
        _norm(side.layer_norm, ours.norm)
        if not is_t5:
            side.position_encodings.encodings = np.asarray(sinusoids(1024, settings.width))
        for theirs, layer in zip(side.layer, ours.layers, strict=True):
            _norm(theirs.self_attention.layer_norm, layer.attention_norm)
            _norm(theirs.ffn.layer_norm, layer.feed_forward_norm)
            specs = [*theirs.self_attention.linear, theirs.ffn.linear_0, theirs.ffn.linear_1]
            linears = [
                layer.attention.qkv,
                layer.attention.output,
                layer.feed_forward.up,
                layer.feed_forward.down,
            ]
            if side is spec.decoder:
                _norm(theirs.attention.layer_norm, layer.cross_norm)
                specs += theirs.attention.linear
                linears += [layer.cross.q, layer.cross.kv, layer.cross.output]
            for linear_spec, linear in zip(specs, linears, strict=True):
                _linear(linear_spec, linear)
            if is_t5:
                theirs.self_attention.relative_attention_bias = _array(ours.positions.table)
                theirs.self_attention.relative_attention_max_distance = np.int32(t5.FARTHEST)
    vocabulary = [str(token) for token in range(len(table))]
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    spec.config.bos_token = spec.config.decoder_start_token = str(translator.tokenizer.start)
    spec.config.eos_token, spec.config.unk_token = str(END), str(PAD)
    spec.config.layer_norm_epsilon = model.decoder.norm.epsilon
    spec.validate()
    spec.optimize(quantization="float32")
    folder.mkdir(parents=True, exist_ok=True)
    spec.save(str(folder))
