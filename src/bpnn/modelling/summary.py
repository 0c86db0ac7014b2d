"""What a model is, in plain words."""

from typing import Any

from bpnn.modelling.predictor import Predictor
from bpnn.modelling.recipe import ABOUT
from bpnn.text import Phrases
from bpnn.training.history import History

SPLITS = {
    "holdout": (
        "The test scores come from {test_rows:,} rows that nothing was fitted or chosen on.",
        "测试得分来自 {test_rows:,} 行未参与任何拟合或选择的数据。",
    ),
    "cross-validation": (
        "The test scores come from {folds}-fold cross-validation of the whole recipe, on {test_rows:,} rows.",
        "测试得分来自对整个建模流程的 {folds} 折交叉验证，共 {test_rows:,} 行。",
    ),
    "file": (
        "The test scores come from the {test_rows:,} rows of the test file.",
        "测试得分来自测试文件的 {test_rows:,} 行。",
    ),
    "none": ("No rows were tested, so these scores flatter the model.", "没有留出测试数据，因此这些得分偏于乐观。"),
    "in_time_order": (
        "The target follows its own past, so the test rows come later in time than the training rows.",
        "目标与其历史值相关，因此测试行在时间上晚于训练行。",
    ),
    "grouped": ("No group is on both sides.", "同一组不会同时出现在训练集和测试集中。"),
    "repeated_rows": (
        "{repeated_rows:,} repeated row(s) stayed on the side of their twins.",
        "{repeated_rows:,} 个重复行与其相同的行被分在同一侧。",
    ),
    "some": ("The saved model learned from {train_rows:,} rows.", "保存的模型使用 {train_rows:,} 行训练。"),
    "all": ("The saved model learned from all {train_rows:,} rows.", "保存的模型使用全部 {train_rows:,} 行训练。"),
}


def describe_split(split: dict[str, Any], lang: str = "en") -> str:
    care = [key for key in ("in_time_order", "grouped", "repeated_rows") if split[key] and split["folds"]]
    final = "some" if split["method"] == "holdout" and not split["refit"] else "all"
    return " ".join(Phrases(SPLITS, lang)(key, **split) for key in (split["method"], *care, final))


def describe_model(predictor: Predictor, histories: dict[str, History]) -> list[str]:
    if (net := predictor.network) is None:
        teams = sorted(predictor.teams, key=lambda team: -team.share)
        lines = [
            f"An ensemble of {sum(len(team.networks) for team in teams)} networks, blended by their error on rows "
            "they did not train on:"
        ]
        for team in teams:
            shape = f"{len(team.networks)} × {'-'.join(map(str, team.networks[0].sizes))}, " * (team.name != "mean")
            lines.append(f"  {team.share:4.0%} {team.name}: {shape}{ABOUT.get(team.name, '')}.")
        return lines + ["Beyond the range of the training rows, predictions follow a straight line."] * bool(
            predictor.tail
        )
    lines = [
        f"One {'-'.join(map(str, net.sizes))} network ({', '.join(net.activations)}) with {net.weights.size:,} weights."
    ]
    if history := histories.get("plain"):
        lines.append(f"Trained by {history.solver} for {history.n_iter:,} epochs. {history.message}")
        if history.effective_parameters is not None:
            lines.append(f"It uses {history.effective_parameters:.1f} effective parameters.")
        if losses := history.restart_losses:
            lines.append(
                f"It is the best of {len(losses)} starts, whose losses ran from {min(losses):.4g} to {max(losses):.4g}."
            )
    return lines
