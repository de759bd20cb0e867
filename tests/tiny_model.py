"""Models for a real llama-server that need no download. Each token alone decides the next one."""

import gguf
import numpy as np

WIDTH, LAYERS = 64, 1
TEMPLATE = "{% for m in messages %}{{ m['role'] }}: {{ m['content'] }}\n{% endfor %}assistant: "


def write_tiny_model(path, template=TEMPLATE, replies=None):
    """It says "a" until it is stopped. After a key of `replies` it says the value, and ends."""
    replies = replies or {}
    types = gguf.TokenType
    tokens = {"<unk>": types.UNKNOWN, "<s>": types.CONTROL, "</s>": types.CONTROL}
    tokens |= {f"<0x{byte:02X}>": types.BYTE for byte in range(256)} | {"a": types.NORMAL}
    tokens |= dict.fromkeys([*replies, *replies.values()], types.USER_DEFINED)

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
    writer.add_chat_template(template)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(list(tokens))
    writer.add_token_types(list(tokens.values()))

    # With every layer zero, a token's embedding reaches the output layer as it is.
    embedding, output = np.zeros((2, len(tokens), WIDTH))
    row = {token: index for index, token in enumerate(tokens)}
    embedding[:, 0] = output[row["a"], 0] = 8
    followers = replies | dict.fromkeys(replies.values(), "</s>")
    for column, (token, follower) in enumerate(followers.items(), 1):
        embedding[row[token]] = np.eye(WIDTH)[column]
        output[row[follower], column] = 8
    tensors = {"token_embd": embedding, "output_norm": np.ones(WIDTH), "output": output}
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
