"""Teach with a function of your own: here one that looks a jump ahead in the platformer."""

import legup

RUN, JUMP = [0, 1, 0], [0, 1, 1]  # the buttons are left, right and jump


def jumper(question):
    """Tries a running jump after each length of run-up, and shows the first that lands beyond the stall."""
    for run_up in range(1, 80):
        episode = question.rewind()
        episode.step(RUN, run_up)
        episode.step(JUMP, 50)
        if episode.reached_goal or (not episode.done and episode.progress > question.fitness + 16):
            return legup.Lesson([RUN, JUMP], frames=[run_up, 50])
    return None  # to decline


if __name__ == "__main__":
    for teacher in (None, jumper):
        run = legup.train("platformer", teacher=teacher, population=50, generations=40, seed=1)
        print(f"{len(run.memories)} memories: {run.standing.fitness:.0f} pixels after {run.generations} generations")
