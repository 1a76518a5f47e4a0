"""Public question sets, read from checkouts of their repositories. docs/performance.md credits them."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Each is cloned into the folder that `--questions` names.
REPOSITORIES = (
    "https://github.com/deepset-ai/COVID-QA",
    "https://github.com/ML-Recipes/BERT-FAQ",
    "https://github.com/google-deepmind/xquad",
)
FOLDER_VARIABLE = "BENCH_QUESTIONS"
XQUAD_LANGUAGES = ("en", "de", "es", "ru", "tr", "vi", "ar", "hi", "th", "zh")


@dataclass(frozen=True)
class QuestionSet:
    name: str
    # Each is the text of one document.
    entries: list[str]
    # Each question, with the position of the entry that answers it.
    questions: list[tuple[str, int]]


def question_sets(folder: Path) -> Iterator[QuestionSet]:
    """Reads the sets whose repositories are in the folder."""
    covid, stack, xquad = (folder / url.rpartition("/")[2] for url in REPOSITORIES)
    if covid.exists():
        yield _covid(covid / "data", "en", "faq_covidbert.csv")
        yield _covid(covid / "data", "de", "faq_200327.tsv")
    if stack.exists():
        yield _stack(stack / "data/StackFAQ/stackExchange-FAQ.json")
    if xquad.exists():
        for language in XQUAD_LANGUAGES:
            yield _xquad(xquad, language)


def _covid(data: Path, language: str, faq_file: str) -> QuestionSet:
    """Health authorities' FAQs, and those rewordings whose original is among them."""
    answers: dict[str, str] = {}
    for row in _rows(data / "faqs" / faq_file):
        if row["lang"] == language:
            answers.setdefault(row["question"].strip(), row["answer"])
    positions = {question: position for position, question in enumerate(answers)}
    questions = []
    for row in _rows(data / f"eval_question_similarity_{language}.csv"):
        original = row["question_1"].strip()
        if row["similar"] == "1" and original in positions:
            questions.append((row["question_2"], positions[original]))
    entries = [_entry(question, answer) for question, answer in answers.items()]
    return QuestionSet(f"covid-{language}", entries, questions)


def _stack(file: Path) -> QuestionSet:
    """Threads about web applications, each with its first answer, and rewordings of their questions."""
    entries, questions = [], []
    for position, thread in enumerate(json.loads(file.read_bytes())["root"]["qapair"]):
        answer = thread["answer"]
        if isinstance(answer, list):
            answer = answer[0]
        entries.append(_entry(thread["question"], answer))
        # A star divides the list, and a few rewordings are missing.
        questions += [(question, position) for question in thread["rephr"] if question not in ("*", None)]
    return QuestionSet("stackfaq", entries, questions)


def _xquad(folder: Path, language: str) -> QuestionSet:
    """Wikipedia's paragraphs, and the questions on the later half of the articles. The rest is for tuning."""
    articles = json.loads((folder / f"xquad.{language}.json").read_bytes())["data"]
    entries: list[str] = []
    questions = []
    for number, article in enumerate(articles):
        for paragraph in article["paragraphs"]:
            if number >= len(articles) // 2:
                questions += [(asked["question"], len(entries)) for asked in paragraph["qas"]]
            entries.append(paragraph["context"])
    return QuestionSet(f"xquad-{language}", entries, questions)


def _entry(question: str, answer: str) -> str:
    heading = " ".join(question.split())
    return f"# {heading}\n{answer}"


def _rows(file: Path) -> list[dict[str, str]]:
    dialect = {".csv": "excel", ".tsv": "excel-tab"}[file.suffix]
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, dialect=dialect))
