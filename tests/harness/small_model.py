"""A real language model behind a real OpenAI-compatible server, on loopback.

The model is SmolLM2-135M-Instruct (Hugging Face, Apache 2.0). Its makers publish safetensors, and llama.cpp reads
GGUF, so it is converted first.
"""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import gguf
import numpy as np
import requests
import safetensors
from huggingface_hub import hf_hub_download

from tests.harness.services import free_port, wait_until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def _download(name):
    return Path(hf_hub_download(MODEL, name)).read_bytes()


def write_gguf(path):
    config, writer = json.loads(_download("config.json")), gguf.GGUFWriter(path, "llama")
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer, config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in safetensors.deserialize(_download("model.safetensors")):
        # A bfloat16 is the upper half of a float32.
        weights = (np.frombuffer(tensor["data"], "<u2").astype("<u4") << 16).view("<f4").reshape(tensor["shape"])
        if count := heads.get(name.split(".")[-2]):
            # The two halves of each head's rotary pairs are stored apart, and llama.cpp wants them side by side.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        stored = weights if weights.ndim == 1 else weights.astype("<f2")
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, config):
    tokenizer = json.loads(_download("tokenizer.json"))
    vocabulary, special = tokenizer["model"]["vocab"], {each["content"] for each in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if each in special else gguf.TokenType.NORMAL for each in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(json.loads(_download("tokenizer_config.json"))["chat_template"])


@contextmanager
def llama_server(path, *options):
    """Serve the model, and yield its api_base."""
    port = free_port()
    command = ["llama-server", "--model", path, "--host", "127.0.0.1", "--port", str(port), "--threads", "1", *options]
    with path.with_suffix(f".{port}.log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:

        def is_ready():
            assert server.poll() is None, Path(log.name).read_text()
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=30).ok

        try:
            wait_until(is_ready, "llama-server", ignoring=requests.ConnectionError)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
