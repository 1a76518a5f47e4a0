"""Running an embedding model on onnxruntime. Only data is read from its folder, never code."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from functions_app.embedding import ModelError
from functions_app.embedding.decoys import DECOYS
from functions_app.embedding.files import TOKENIZER, cause_of, declared_in, network_in

Vector = NDArray[np.float32]

# Raise it when passages are embedded in another way, so that they all are again.
VERSION = 1
POOLINGS: dict[str, Callable[[Vector], Vector]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "max": lambda tokens: tokens.max(axis=0),
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
}
# The output of a network that does its own pooling.
POOLED = "sentence_embedding"
LONGEST_TEXT = 2000
SURROGATES = re.compile("[\ud800-\udfff]")
# A query that is this near to one language's decoys is heard as that language, and not for what it says.
FOREIGN = 0.21
# A word that is cut into this many tokens was hardly met in training.
SPELLED_OUT = 3


class Question(NamedTuple):
    vector: Vector
    # Its cosine with a text that has nothing to do with it: about 0 for some models, and 0.7 for others.
    unrelated: float

    def nearness(self, cosines: Vector) -> Vector:
        """Puts cosines on a scale that is alike for all models: 0 is unrelated, and 1 the same."""
        return (cosines - self.unrelated) / (1 - self.unrelated)


class Model:
    """A loaded model, which any number of threads may use at once."""

    def __init__(self, folder: Path) -> None:
        network = network_in(folder)
        self._declared = declared_in(folder)
        self._session = _session(network)
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._output = self._choose_output(folder)
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=self._declared.most_tokens)
        self._tokenizer = tokenizer.compile()
        self._decoys = np.array([[self.passage(text) for text in texts] for texts in DECOYS])
        self.knows_only_english = _knows_only_english(self._decoys)
        # Vectors can be compared only if they were made under the same fingerprint.
        self.fingerprint = self._fingerprint(network, folder / TOKENIZER)

    def passage(self, text: str) -> Vector:
        return self._embed(self._declared.passage_prefix + text)

    def question(self, text: str) -> Question | None:
        """Embeds a query. None if the model does not know its language: all texts in it would seem alike."""
        if not self.has_tokens_for(text):
            return None
        vector = self._embed(self._declared.query_prefix + text)
        # The middle one of each language's, since a query may happen to be about a decoy's subject.
        by_language = np.median(self._decoys @ vector, axis=1)
        question = Question(vector, float(np.median(by_language)))
        if question.nearness(by_language).max() > FOREIGN:
            return None
        return question

    def spells_out(self, word: str) -> bool:
        """Tells whether a word has to be put together from many tokens, as a foreign one or a name has."""
        return len(self._tokenizer.encode(word, add_special_tokens=False)) >= SPELLED_OUT

    def has_tokens_for(self, text: str) -> bool:
        """Tells whether the text has a letter or digit that the model has a token for."""
        tokens = self._tokenizer.encode(_clean(text), add_special_tokens=False)
        return any(map(str.isalnum, self._tokenizer.decode(tokens)))

    def _embed(self, text: str) -> Vector:
        """Gives a vector of length 1. Texts go singly: in a batch, a quantised network mixes their scales."""
        tokens = self._tokenizer.encode(_clean(text))
        offered = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
            "position_ids": list(range(len(tokens))),
        }
        inputs = {name: np.array([offered[name]], np.int64) for name in self._inputs if name in offered}
        try:
            vector: Vector = self._session.run([self._output], inputs)[0][0].astype(np.float32)
        except Exception as error:
            # Its errors have no narrower class in common.
            raise ModelError(f"The model failed on a text: {cause_of(error)}.") from None
        if vector.ndim == 2:
            vector = POOLINGS[self._declared.pooling](vector)
        return vector / max(float(np.linalg.norm(vector)), 1e-9)

    def _choose_output(self, folder: Path) -> str:
        outputs: list[str] = [output.name for output in self._session.get_outputs()]
        if POOLED in outputs:
            return POOLED
        if outputs[0] == "logits":
            raise ModelError(f"The model in {folder} is no embedding model.")
        if self._declared.has_dense_layer:
            raise ModelError(f"The model in {folder} needs a Dense layer that its ONNX file lacks.")
        if self._declared.pooling not in POOLINGS:
            raise ModelError(
                f"The model in {folder} pools by {self._declared.pooling}. "
                f"Choose one that pools by one of: {', '.join(POOLINGS)}."
            )
        return outputs[0]

    def _fingerprint(self, network: Path, tokenizer: Path) -> str:
        digest = hashlib.sha256(repr((VERSION, *self._declared)).encode())
        for path in (*sorted(network.parent.glob(f"{network.name}*")), tokenizer):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]


def _knows_only_english(decoys: Vector) -> bool:
    """Tells whether the model sorts the decoys by language and not by subject, and parts the English best."""
    by_language = np.linalg.norm(decoys.mean(axis=1), axis=1)
    by_subject = np.linalg.norm(decoys.mean(axis=0), axis=1)
    # The more alike some vectors are, the longer is their mean.
    return bool(by_language.mean() > by_subject.mean() and by_language.argmin() == 0)


def _clean(text: str) -> str:
    return SURROGATES.sub(" ", text[:LONGEST_TEXT])


def _session(network: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Only the thread that asks computes, so that the other cores stay free for calls.
    options.intra_op_num_threads = 1
    # Errors are raised as well, so nothing needs printing.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(str(network), options, providers=["CPUExecutionProvider"])
