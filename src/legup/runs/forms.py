"""What commands rely on in a file, as `storage.check_form` takes it. Those who restore a part check the rest."""

MEMORIES_FORM = {"taught": list, "retired": [int], "durations": 1, "actions": 2, "triggers": 1}
_NUMBER = int | float
_ASKED = {"generation": int, "seconds": _NUMBER, "teacher_steps": int}
_EFFECT = {"kept": bool, "before": _NUMBER, "after": _NUMBER}
TRAINING_FORM = {
    "header": {
        "spec": dict,
        "world": {
            **{"name": str, "own": bool, "hold": int, "goal": object, "shares_state": bool, "fingerprint": str},
            **dict.fromkeys(("level", "progress"), str | None),
        },
        "memories": MEMORIES_FORM,
        "own_activations": [str],
        "origin": dict | None,
        "resumed_at": ([int],),
    },
    "state": {
        "memories": MEMORIES_FORM,
        "ledger": 2,
        "champion": (dict.fromkeys(("fitness", "mean_return", "goal_rate"), _NUMBER),),
        "stall": {"floor": _NUMBER | None, "record": _NUMBER, "generations": int},
        **{"unmeasured": bool, "failures": int, "answered": list, "solved_at": int | None, "digest": str},
    },
    "history": [
        dict.fromkeys(("best", "mean", "best_return", "champion", "seconds"), _NUMBER)
        | dict.fromkeys(("decisions", "world_steps", "rehearsal_steps", "self_help"), int)
        | {"species": [[int]]}
    ],
    "consultations": [
        _ASKED
        | {"question": dict.fromkeys(("fitness", "frame", "progress"), _NUMBER)}
        | {"answer": ({"start": int, "actions": 2, "frames": 1},), "effect": (_EFFECT,), "notes": (dict,)}
    ],
    "interventions": [{"generation": int, "retire": (int,), "restore": (int,), "lesson": (dict,), "effect": (dict,)}],
}
GAME_FORM = {
    "header": {"spec": dict},
    "state": {"digest": str, "early": 2, "match": {"now": int, "counts": 2, "players": 1}},
    "history": [{"seconds": _NUMBER}],
    "consultations": [
        _ASKED
        | {"question": {"trial": int, "seat": int, "window": int, "positions": [int], "split": list}}
        | {"answer": ({"actions": [int | None]},), "notes": (dict,)}
    ],
    "interventions": [{"generation": int}],
}
