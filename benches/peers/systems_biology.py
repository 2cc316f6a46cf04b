"""PEtab problems in pyPESTO, with AMICI's forward sensitivities and the fides optimiser."""

import logging
import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import petab.v1
from pypesto import optimize, profile
from pypesto.petab import PetabImporter

from exchange import Json, serve

HALF_CHI2_95 = 1.920729


def importer_of(task: Json) -> Any:
    """AMICI compiles the model on first use, and finds it in `models` after that."""
    name = Path(task["yaml"]).stem
    problem = petab.v1.Problem.from_yaml(task["yaml"])
    # AMICI would let an initial assignment to a parameter overrule the condition table.
    for column, cells in problem.condition_df.items():
        if problem.sbml_model.getParameter(column) and cells.notna().all():
            problem.sbml_model.removeInitialAssignment(column)
    if petab.v1.measurement_table_has_timepoint_specific_mappings(
        problem.measurement_df, allow_scalar_numeric_noise_parameters=True
    ):
        petab.v1.flatten_timepoint_specific_output_overrides(problem)
    return PetabImporter(problem, output_folder=str(Path(task["models"]) / name), model_name=name, validate_petab=False)


def gradient(task: Json) -> Json:
    importer = importer_of(task)
    objective = importer.create_objective_creator().create_objective(verbose=False, guess_steadystate=False)
    objective.amici_solver.set_max_steps(50_000)
    table = importer.petab_problem.parameter_df
    free = (table.estimate == 1).to_numpy()
    # At the published optimum the gradient is only solver error, which says nothing about agreement. So move away,
    # in a direction in which the solution does not blow up.
    for distance in (2e-2, -2e-2, 2e-3, -2e-3):
        moved = table.nominalValue * (1 + distance * np.cos(np.arange(len(table))))
        values = np.where(free, np.clip(moved, table.lowerBound, table.upperBound), table.nominalValue)
        point = np.array(list(petab.v1.map_scale(values, list(table.parameterScale))))
        if math.isfinite(objective(point)):
            break
    else:
        raise RuntimeError("AMICI cannot solve the problem near its nominal values")

    # The default comes first. With sensitivities it is beyond the reach of some problems.
    for tolerance in (1e-16, 1e-12, 1e-8, 1e-4):
        objective.amici_solver.set_absolute_tolerance(tolerance)
        if math.isfinite(objective(point, sensi_orders=(0, 1))[0]):
            break
    else:
        raise RuntimeError("AMICI cannot solve for the sensitivities")

    times: list[float] = []
    while sum(times) < 0.5:
        result = objective(point, sensi_orders=(0, 1), return_dict=True)
        # AMICI's own clock leaves out the time that Python takes to call it.
        times.append(sum(run.cpu_time_total for run in result["rdatas"]) / 1000)
    slopes = {"lin": values, "log": np.ones(len(values)), "log10": np.full(len(values), 1 / math.log(10))}
    by_log = [-result["grad"][i] * slopes[scale][i] for i, scale in enumerate(table.parameterScale)]
    return {
        "seconds": min(times),
        "tolerance": tolerance,
        "loglik": -result["fval"],
        "values": {name: values[i] for i, name in enumerate(table.index) if free[i]},
        "gradient": {name: by_log[i] for i, name in enumerate(table.index) if free[i]},
    }


def interval(path: Any, index: int, best: float) -> list[float | None]:
    """The ends on the linear scale, by interpolating the root of the deviance along a log10 parameter's path."""
    values, roots = path.x_path[index], np.sqrt(np.maximum(path.fval_path - best, 0) / HALF_CHI2_95)
    inside = np.flatnonzero(roots <= 1)

    def end(last: int, beyond: int) -> float | None:
        if not 0 <= beyond < len(values):
            return None
        return float(10 ** np.interp(1, roots[[last, beyond]], values[[last, beyond]]))

    return [end(inside[0], inside[0] - 1), end(inside[-1], inside[-1] + 1)]


def profiles(task: Json) -> Json:
    importer = importer_of(task)
    objective = importer.create_objective_creator().create_objective(verbose=False)
    problem = importer.create_problem(objective, x_guesses=[importer.petab_problem.x_nominal_scaled])
    optimizer = optimize.FidesOptimizer(verbose=logging.ERROR)
    indices = problem.x_free_indices[: task["profiles"]]
    np.random.seed(1)

    start = time.process_time()
    result = optimize.minimize(problem, optimizer, n_starts=task["starts"], progress_bar=False)
    result = profile.parameter_profile(problem, result, optimizer, profile_index=indices, progress_bar=False)
    seconds = time.process_time() - start

    best = result.optimize_result.list[0].fval
    paths = result.profile_result.list[0]
    return {
        "seconds": seconds,
        "loglik": -best,
        "intervals": {problem.x_names[index]: interval(paths[index], index, best) for index in indices},
    }


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    serve(lambda task: profiles(task) if "profiles" in task else gradient(task))
