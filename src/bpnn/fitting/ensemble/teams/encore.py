"""A second, longer run of larger networks, for the teams that lead and were still improving when they stopped.

On a noisy table no team is, and the short first runs are all that it costs.
"""

from bpnn.fitting.ensemble.blending import shares_of
from bpnn.fitting.ensemble.job import Entry, Job

FEWEST_ROWS = 200  # with fewer, one more team to choose from costs more than it gains
LEADING = 0.25  # of the blend


class Encore:
    name = "encore"

    def suits(self, job: Job) -> bool:
        return len(job) >= FEWEST_ROWS and not job.is_designed

    def train(self, job: Job, rivals: list[Entry], time_share: float) -> list[Entry]:
        shares = zip(rivals, shares_of(rivals, job), strict=True)
        recipes = [rival.encore for rival, share in shares if rival.encore and share >= LEADING]
        entries: list[Entry] = []
        for done, recipe in enumerate(recipes):
            if job.has_time():
                entries += recipe.train(job, rivals + entries, time_share / (len(recipes) - done))
        return entries


ENCORE = Encore()
