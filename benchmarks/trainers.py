"""The contenders in training: the `transformer` recipe's step, here and in PyTorch, from the same weights."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from flax import nnx

from seq2seq_core import Translator, checkpoint
from seq2seq_core.data.batches import Batch
from seq2seq_core.models.layers import sinusoids
from seq2seq_core.text.tokenizer import PAD
from seq2seq_core.training.recipe import Precision, load_recipe
from seq2seq_core.training.step import Learner

RATE = 1e-4
Step = Callable[[Batch], float]  # returns the batch's loss without smoothing, as a check on the peer


def ours(precision: Precision) -> Step:
    translator = Translator.load("transformer")
    learner = Learner(
        translator.model, replace(load_recipe("transformer"), precision=precision), translator.tokenizer.start
    )

    def step(batch: Batch) -> float:
        loss = learner.step(batch, 0, RATE)
        learner.state["weights"]["decoder.embedding.table"].block_until_ready()
        return float(loss.total / loss.tokens)

    return step


def pytorch(precision: Precision, threads: int) -> Step:
    import torch
    from torch.nn import functional

    torch.set_num_threads(threads)
    translator, recipe = Translator.load("transformer"), load_recipe("transformer")
    settings = translator.config.settings()
    variables = checkpoint.named(nnx.state(translator.model, nnx.Param))
    w = {
        name: torch.tensor(np.asarray(value[...]).T.copy(), requires_grad=True)
        for name, value in variables.items()
    }
    table, positions = w["decoder.embedding.table"], torch.tensor(np.asarray(sinusoids(256, settings.width)))
    matrices = [value for name, value in w.items() if name.endswith("kernel")]
    others = [value for name, value in w.items() if not name.endswith("kernel")]
    optimizers = (
        torch.optim.Muon(matrices, RATE, weight_decay=recipe.weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, RATE, weight_decay=0, fused=True),
    )

    def drop(x: Any) -> Any:
        return functional.dropout(x, settings.dropout)

    def linear(name: str, x: Any) -> Any:
        return functional.linear(x, w[f"{name}.kernel"], w[f"{name}.bias"])

    def norm(name: str, x: Any) -> Any:
        return functional.layer_norm(x, x.shape[-1:], w[f"{name}.scale"], w[f"{name}.bias"])

    def attend(name: str, parts: list[Any], mask: Any) -> Any:
        q, k, v = (part.unflatten(-1, (settings.heads, -1)).transpose(1, 2) for part in parts)
        read = functional.scaled_dot_product_attention(q, k, v, mask, is_causal=mask is None)
        return drop(linear(f"{name}.output", read.transpose(1, 2).flatten(2)))

    def stack(side: str, depth: int, tokens: Any, mask: Any, source: Any = None) -> Any:
        x = drop(functional.embedding(tokens, table) * settings.width**0.5 + positions[: tokens.shape[1]])
        for layer in (f"{side}.layers.{i}" for i in range(depth)):
            qkv = linear(f"{layer}.attention.qkv", norm(f"{layer}.attention_norm", x)).chunk(3, -1)
            x = x + attend(f"{layer}.attention", qkv, mask if source is None else None)
            if source is not None:
                q, kv = (
                    linear(f"{layer}.cross.q", norm(f"{layer}.cross_norm", x)),
                    linear(f"{layer}.cross.kv", source),
                )
                x = x + attend(f"{layer}.cross", [q, *kv.chunk(2, -1)], mask)
            hidden = linear(f"{layer}.feed_forward.up", norm(f"{layer}.feed_forward_norm", x)).relu()
            x = x + drop(linear(f"{layer}.feed_forward.down", hidden))
        return norm(f"{side}.norm", x)

    def step(batch: Batch) -> float:
        source, target = (torch.from_numpy(side).long() for side in batch)
        mask = (source != PAD)[:, None, None]
        shifted = functional.pad(target[:, :-1], (1, 0), value=translator.tokenizer.start)
        with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16"):
            encoded = stack("encoder", settings.encoder_layers, source, mask)
            logits = functional.linear(
                stack("decoder", settings.decoder_layers, shifted, mask, encoded), table
            )
        log_probs, real = logits.float().log_softmax(-1).flatten(0, 1), target.flatten() != PAD
        plain = functional.nll_loss(log_probs, target.flatten(), ignore_index=PAD)
        uniform = -(log_probs.mean(-1) * real).sum() / real.sum()
        torch.lerp(plain, uniform, recipe.label_smoothing).backward()
        torch.nn.utils.clip_grad_norm_(w.values(), recipe.clip_norm)
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        return plain.item()

    return step
