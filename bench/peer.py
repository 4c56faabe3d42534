"""The retrieval stack of the ALIGN paper, bm25s plus ChromaDB, for comparison.

It indexes a list of names, retrieves ten candidates from each index for every
term, and prints its timings as JSON. It is no part of the product.

    peer.py MODEL_FOLDER NAMES.csv TERMS.csv
"""

import csv
import json
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from os import sched_getaffinity
from pathlib import Path

import bm25s
import chromadb
import numpy as np
import onnxruntime
import Stemmer
from numpy.typing import NDArray
from tokenizers import Tokenizer

TOP = 10
BATCH = 32
FUSION = 60  # the usual constant of reciprocal rank fusion


class Embedder:
    """Rubric's model, in batches of like length, one batch to a core."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(folder / "onnx/model.onnx", options)

    def __call__(self, texts: list[str]) -> NDArray[np.float32]:
        # The tokenizer's file pads to a fixed length, which would waste most of the work.
        ids = [[i for i in e.ids if i][:128] for e in self.tokenizer.encode_batch(texts)]
        order = np.argsort([len(i) for i in ids])
        batches = [[ids[i] for i in order[at : at + BATCH]] for at in range(0, len(ids), BATCH)]
        with ThreadPoolExecutor(len(sched_getaffinity(0))) as pool:
            vectors = np.concatenate(list(pool.map(self.run, batches)))
        return np.asarray(vectors[np.argsort(order)], dtype=np.float32)

    def run(self, batch: list[list[int]]) -> NDArray[np.float32]:
        tokens = np.zeros((len(batch), max(map(len, batch))), dtype=np.int64)
        for row, ids in zip(tokens, batch, strict=True):
            row[: len(ids)] = ids
        mask = (tokens > 0).astype(np.int64)
        inputs = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": np.zeros_like(tokens)}
        summed = np.einsum("btd,bt->bd", self.session.run(None, inputs)[0], mask.astype(np.float32))
        return np.asarray(summed / np.linalg.norm(summed, axis=1, keepdims=True), dtype=np.float32)


def read(path: str) -> list[dict[str, str]]:
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def fuse(*rankings: list[str]) -> str:
    votes: Counter[str] = Counter()
    for ranking in rankings:
        for rank, code in enumerate(dict.fromkeys(ranking)):
            votes[code] += 1_000_000 // (FUSION + rank)
    return votes.most_common(1)[0][0]


def main(model: str, names_file: str, terms_file: str, store: str) -> None:
    names, terms = read(names_file), read(terms_file)
    embed, stemmer = Embedder(Path(model)), Stemmer.Stemmer("english")

    start = time.perf_counter()
    texts = [name["name"] for name in names]
    sparse = bm25s.BM25()
    sparse.index(bm25s.tokenize(texts, stemmer=stemmer, show_progress=False), show_progress=False)
    client = chromadb.PersistentClient(store, chromadb.Settings(anonymized_telemetry=False))
    dense = client.create_collection("names", embedding_function=None, metadata={"hnsw:space": "cosine"})
    vectors, step = embed(texts), client.get_max_batch_size()
    for at in range(0, len(texts), step):
        part = vectors[at : at + step]
        dense.add([str(at + i) for i in range(len(part))], part)
    indexed = time.perf_counter()

    queries = [term["verbatim"] for term in terms]
    tokens = bm25s.tokenize(queries, stemmer=stemmer, show_progress=False)
    by_words, _ = sparse.retrieve(tokens, k=TOP, n_threads=len(sched_getaffinity(0)), show_progress=False)
    vectors = embed(queries)
    by_meaning: list[list[str]] = []
    for at in range(0, len(queries), 1000):
        by_meaning += dense.query(vectors[at : at + 1000], n_results=TOP, include=[])["ids"]
    done = time.perf_counter()

    best = [
        fuse([names[i]["code"] for i in words], [names[int(i)]["code"] for i in meaning])
        for words, meaning in zip(by_words, by_meaning, strict=True)
    ]
    json.dump({"index": indexed - start, "search": done - indexed, "best": best}, sys.stdout)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], sys.argv[2], sys.argv[3], folder)
