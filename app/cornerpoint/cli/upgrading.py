"""Driving an upgrade step by step, with its progress and the scores before and after."""

from collections.abc import Callable
from functools import partial

from cornerpoint.cli.progress import progress_bar
from cornerpoint.cli.scoring.tables import mean_auc
from cornerpoint.cli.terminal import plain
from cornerpoint.client import Client, Json, route
from cornerpoint.errors import ConflictError, InvalidError, TooLargeError


def run_upgrade(client: Client, collection: str, preset: str | None) -> None:
    parameters = {"preset": preset} if preset else None
    call = partial(client.call, path=route(collection, "upgrade"), params=parameters)
    state = call("GET")
    if state["finished"]:
        call("POST")  # It erases the old rows, if a kill came just before that.
        print(f"{collection!r} already has the preset {state['target']}.")
        return
    if count := state["without_photograph"]:
        print(*map(plain, state["without_photograph_ids"]), sep="\n")
        raise ConflictError(
            f"{count:,} of the cases have no photograph and cannot be described again, those above "
            "among them. Add their photographs or delete them, and upgrade again. "
            "The collection is unchanged"
        )
    fitted = client.collection(collection)["fitted"]
    print(f"Upgrading {collection!r} from {state['preset']} to {state['target']}.")
    print(f"Before: {_scores(client, collection)}", flush=True)
    _step_to_the_end(partial(call, "POST"))
    print(f"After:  {_scores(client, collection)}")
    if fitted:
        print("The fitted weights were for the old features; `cornerpoint fit` learns new ones.")
    print(f"{collection!r} now has the preset {state['target']}.")


def _step_to_the_end(step: Callable[[], Json]) -> None:
    finished, told = False, -1
    with progress_bar() as progress:
        task = progress.add_task("", total=None)
        while not finished:
            state = step()
            done, cases, finished = state["done"], state["cases"], state["finished"]
            progress.update(task, completed=done, total=cases)
            # A log gets a line for each tenth, in place of the bar.
            if progress.disable and told < (told := 10 * done // max(cases, 1)):
                print(f"{done:,} of {cases:,} cases described.", flush=True)


def _scores(client: Client, collection: str) -> str:
    try:
        scores = client.evaluate(collection)
    except (InvalidError, TooLargeError) as error:
        return f"no scores: {plain(str(error))}."
    learned = scores["left_out"]["learned"]
    unseen = f", without {learned:,} that this preset learned from" if learned else ""
    return (
        f"precision@{scores['limit']} {scores['precision']['value']:.3f}, "
        f"balanced {scores['balanced_precision']['value']:.3f}, "
        f"mean AUC {mean_auc(scores):.3f}, on {scores['cases']:,} cases{unseen}."
    )
