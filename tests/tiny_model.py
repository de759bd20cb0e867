"""A model for a real llama-server that needs no download. It says "a" until it is told to stop."""

import gguf
import numpy as np

WIDTH, LAYERS = 64, 2
TEMPLATE = "{% for m in messages %}{{ m['role'] }}: {{ m['content'] }}\n{% endfor %}assistant: "


def write_tiny_model(path):
    types = gguf.TokenType
    tokens = {"<unk>": types.UNKNOWN, "<s>": types.CONTROL, "</s>": types.CONTROL}
    tokens |= {f"<0x{byte:02X}>": types.BYTE for byte in range(256)} | {"a": types.NORMAL}

    writer = gguf.GGUFWriter(path, "llama")
    sizes = {
        "context_length": 65536,
        "embedding_length": WIDTH,
        "feed_forward_length": WIDTH,
        "block_count": LAYERS,
        "attention.head_count": 2,
    }
    for key, size in sizes.items():
        writer.add_uint32(f"llama.{key}", size)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_chat_template(TEMPLATE)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(list(tokens))
    writer.add_token_types(list(tokens.values()))

    # With every layer zero, the embedding reaches the output layer, which favours the last token.
    output = np.zeros((len(tokens), WIDTH))
    output[-1] = 1
    tensors = {"token_embd": np.ones((len(tokens), WIDTH)), "output_norm": np.ones(WIDTH), "output": output}
    for layer in range(LAYERS):
        tensors |= {f"blk.{layer}.{part}_norm": np.ones(WIDTH) for part in ("attn", "ffn")}
        matrices = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")
        tensors |= {f"blk.{layer}.{matrix}": np.zeros((WIDTH, WIDTH)) for matrix in matrices}
    for name, values in tensors.items():
        writer.add_tensor(f"{name}.weight", values.astype(np.float32))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
