"""Default models on a folder of CSV tables, one thread each. The figures of docs/accuracy.md come from here.

    accuracy.py run FOLDER --models bpnn gp pls catboost --out results.csv
    accuracy.py run FOLDER --models bpnn-best bpnn-without-ramps    # another effort, and an ablation
    accuracy.py run FOLDER --tabarena --models bpnn catboost_bagged # TabArena's tables and scores
    accuracy.py show FOLDER results.csv more.csv
    accuracy.py show FOLDER results.csv compact.csv --model bpnn-compact  # after a run of that model

The folder's index.csv has the columns file, family, task and target.
"""

import argparse
import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from accuracy_peers import PEERS, Problem
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from threadpoolctl import threadpool_limits

import bpnn
from bpnn.fitting.ensemble import fit
from bpnn.fitting.ensemble.learners import ROUNDS

BRIER_FLOOR = 0.01  # added, so that a solved table cannot swing a mean of ratios
TABARENA_AS_THEY_ARE = [
    "airfoil",
    "concrete",
    "fish_toxicity",
    "insurance",
    "pima_diabetes",
    "german_credit",
    "maternal_risk",
    "splice",
    "online_shoppers",
    "student_dropout",
]


@dataclass
class Table:
    name: str
    X: pd.DataFrame
    y: np.ndarray

    @property
    def is_regression(self):
        return self.y.dtype.kind == "f"

    def splits(self):
        """A fifth of the rows is tested, and more often where that is few."""
        rows = len(self.y)
        draws = 8 if rows <= 200 else 3 if rows <= 2500 else 1
        orders = [np.random.default_rng(seed).permutation(rows) for seed in range(draws)]
        return [(order[rows // 5 :], order[: rows // 5]) for order in orders]


def read_index(folder):
    """`is_kept_back` marks every third table of each family, which no recipe is tuned on."""
    index = pd.read_csv(folder / "index.csv")
    index = index.set_index(index.file.str.partition(".")[0].rename("table")).sort_index()
    return index.assign(is_kept_back=index.groupby("family").cumcount() % 3 == 2)


def read_table(folder, entry):
    frame = pd.read_csv(folder / entry.file).dropna(subset=entry.target)
    y = frame.pop(entry.target).to_numpy(float if entry.task == "regression" else str)
    return Table(entry.name, frame, y)


def tabarena_tables(folder, index):
    tables = [read_table(folder, index.loc[name]) for name in TABARENA_AS_THEY_ARE]
    red, white, houses = (
        read_table(folder, index.loc[name]) for name in ("wine_red", "wine_white", "california_housing")
    )
    both = pd.concat([red.X.assign(colour="red"), white.X.assign(colour="white")], ignore_index=True)
    return [*tables, Table("wine", both, np.concatenate([red.y, white.y])), replace(houses, y=np.log(houses.y))]


def brier_score(y, chances, classes):
    return BRIER_FLOOR + np.square(chances - np.equal.outer(y, classes)).sum(axis=1).mean()


def tabarena_score(y, chances, classes):
    if len(classes) == 2:
        return 1 - roc_auc_score(y == classes[1], chances[:, 1])
    return log_loss(y, chances, labels=classes)


def make_model(name, problem):
    if name in PEERS:
        return PEERS[name](problem)
    kind = bpnn.BPRegressor if problem.is_regression else bpnn.BPClassifier
    effort = {"bpnn-fast": "fast", "bpnn-best": "best"}.get(name, "normal")
    return kind(effort=effort, compact=name == "bpnn-compact", random_state=problem.seed, n_jobs=1)


def measure(name, table, seed, class_score):
    """A row of results, or None if that model is not for such a table."""
    train, test = table.splits()[seed]
    model = make_model(name, Problem(table.X.iloc[train], table.is_regression, seed))
    if model is None:
        return None
    rounds = [[learner for learner in learners if name != f"bpnn-without-{learner.name}"] for learners in ROUNDS]
    with patch.object(fit, "ROUNDS", rounds):
        start = time.perf_counter()
        model.fit(table.X.iloc[train], table.y[train])
    result = {"table": table.name, "seed": seed, "model": name, "seconds": time.perf_counter() - start}

    X = table.X.iloc[test]
    y = table.y[test]
    if not table.is_regression:
        return result | {"error": class_score(y, model.predict_proba(X), model.classes_)}
    if hasattr(model, "predict_interval"):
        low, high = model.predict_interval(X, 0.9)
        result["coverage"] = np.mean((low <= y) & (y <= high))
    return result | {"error": root_mean_squared_error(y, model.predict(X))}


def run(args):
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    bpnn.BPRegressor().fit(np.arange(30)[:, None], np.sqrt(np.arange(30)))  # compiles the kernels
    index = read_index(args.folder)
    if args.tabarena:
        tables = tabarena_tables(args.folder, index)
    else:
        tables = [read_table(args.folder, entry) for _, entry in index.iterrows()]
    class_score = tabarena_score if args.tabarena else brier_score
    results = []
    for table in tables:
        if args.only and table.name not in args.only:
            continue
        for seed in range(len(table.splits())):
            results += filter(None, (measure(name, table, seed, class_score) for name in args.models))
        pd.DataFrame(results).to_csv(args.out, index=False)


def geometric_mean(ratios):
    return np.exp(np.log(ratios).mean())


def show(args):
    results = pd.concat(map(pd.read_csv, args.results))
    errors = results.pivot_table("error", index="table", columns="model").dropna(subset=args.model)
    errors["best peer"] = errors.filter(PEERS).min(axis=1)
    ratios = errors.rdiv(errors[args.model], axis=0).drop(columns=args.model)
    index = read_index(args.folder).reindex(ratios.index)
    best = ratios["best peer"]
    sections = {
        f"Error of {args.model} over that of each other model": ratios,
        "In geometric mean": ratios.apply(geometric_mean).to_frame().T,
        "By family": ratios.groupby(index.family).agg(geometric_mean),
        "Over the best peer": best.groupby([index.family, index.is_kept_back]).agg([len, geometric_mean, "max"]),
        "Share of test rows within the 90% interval": results[results.model == args.model]
        .pivot_table("coverage", index="table")
        .groupby(index.family)
        .mean(),
    }
    for title, figures in sections.items():
        print(title, figures.round(3).to_string(na_rep=""), sep="\n", end="\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    running = commands.add_parser("run")
    running.set_defaults(command=run)
    running.add_argument("folder", type=Path)
    ablations = {f"bpnn-without-{learner.name}" for learners in ROUNDS for learner in learners}
    ours = ["bpnn", "bpnn-fast", "bpnn-best", "bpnn-compact", *sorted(ablations)]
    running.add_argument("--models", nargs="+", default=["bpnn"], choices=[*ours, *PEERS])
    running.add_argument("--only", nargs="+", help="names of tables")
    running.add_argument("--tabarena", action="store_true")
    running.add_argument("--out", type=Path, default=Path("accuracy.csv"))
    showing = commands.add_parser("show")
    showing.set_defaults(command=show)
    showing.add_argument("folder", type=Path)
    showing.add_argument("results", type=Path, nargs="+")
    showing.add_argument("--model", default="bpnn", choices=ours)
    args = parser.parse_args()
    args.command(args)


if __name__ == "__main__":
    main()
