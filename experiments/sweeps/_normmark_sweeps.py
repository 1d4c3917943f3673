"""The sweeps of Moghimifar et al. 2023 at either scale, with the figures that the paper prints."""

from _normmark import AS_PUBLISHED, BASELINES, BUDGETS, PAPER, SEEDS, VARIANTS

from deontic_jax import Sweep, Table

_SOURCE = "Moghimifar et al. 2023, on LDC2022E20"
_SCORES = {"macro_precision": "P", "macro_recall": "R", "macro_f1": "F1"}
_F1 = {"macro_f1": "F1"}
_WHOLE_DEV = "The budget is train's: every trained row also chooses by all of dev's labels."

_RECIPE, _DEFAULT = "NormMark, paper's recipe", "NormMark, our default"
_PRINTED = {  # Tables 3 and 1: P, R and F1 with 50, 100 and all labelled windows.
    "LSTM": [(7.92, 12.5, 9.69), (11.06, 12.58, 9.90), (9.13, 12.57, 10.08)],
    "BERT": [(10.85, 15.74, 12.58), (10.46, 15.50, 11.82), (38.42, 32.33, 33.34)],
    "WS-VAE-BERT": [(20.43, 17.21, 16.60), (36.38, 22.48, 23.37), (42.03, 40.74, 39.01)],
    "SetFit": [(30.42, 26.25, 27.86), (32.12, 30.54, 31.32), (41.42, 40.23, 40.54)],
    "NormMark zero": [(25.94, 19.71, 20.04), (35.41, 27.73, 28.33), (44.14, 36.97, 39.49)],
    _RECIPE: [(32.46, 30.02, 30.72), (36.41, 33.48, 34.43), (47.92, 38.67, 44.20)],
}
_PRINTED_PROMPTED = {"ChatGLM": (17.64, 20.55, 17.19), "GPT-3": (39.86, 35.05, 33.61)}
_PRINTED_VARIANTS = {  # F1 from Table 2, and from Table 3 where that has it.
    "zero": (20.04, 28.33, 39.49),
    "zero-extended": (13.41, 14.33, 20.33),
    "plain": (30.72, 34.43, 44.20),
    "extended": (13.48, 14.76, 20.25),
}


def tables_1_to_3(scale, variants_of):
    """The four variants are those of `variants_of`: the paper's recipe, or our default."""
    own = {"plain": _RECIPE} if variants_of == PAPER else {"extended": _DEFAULT}
    variants = {variant: own.get(variant, f"NormMark {variant}") for variant in VARIANTS}
    methods = {_DEFAULT: ("normmark", {}), _RECIPE: (PAPER, {})}
    methods |= {variants[v]: (variants_of, VARIANTS[v]) for v in VARIANTS if v not in own}
    baselines, printed_as = dict(BASELINES), {name: name for name in _PRINTED}
    if variants_of == PAPER:
        for name in filter(BASELINES.get, _PRINTED):
            printed_as[name] = f"{name} as published"
            baselines[printed_as[name]] = BASELINES[name][0], AS_PUBLISHED
    methods |= baselines
    prompted = list(scale.prompted_points())
    absent = {"flan-t5-base": "it reads English only."} if scale.is_mandarin else {}

    points, tables = [], []
    for column, (name, budget) in enumerate(BUDGETS.items()):
        row = {method: f"{method} ({name})" for method in methods}
        for method, (task, changes) in methods.items():
            points += scale.points(row[method], task, budget, changes)

        printed = {row[printed_as[m]]: figures[column] for m, figures in _PRINTED.items()}
        shown = [row[method] for method in (_DEFAULT, _RECIPE, variants["zero"], *baselines)]
        main = Table(
            f"Table {3 if budget else 1}: {name} labelled windows",
            _SCORES,
            {
                k: dict(zip(_SCORES, v, strict=True))
                for k, v in (printed | _PRINTED_PROMPTED).items()
            },
            _SOURCE,
            rows=[*shown, *absent, *(point.row for point in prompted), *_PRINTED_PROMPTED],
            note=f"{scale.note} {_WHOLE_DEV}" if budget else scale.note,
            not_applicable=absent,
        )
        notes = [
            variants_of != PAPER
            and "These are variants of our default, which is the extended one.",
            budget == 50
            and "The paper's 30.72 is from its Table 3; its Table 2 has the precision.",
        ]
        by_variant = Table(
            f"Table 2: the variants with {name} labelled windows",
            _F1,
            {row[variants[v]]: {"macro_f1": f1[column]} for v, f1 in _PRINTED_VARIANTS.items()},
            _SOURCE,
            rows=[row[method] for method in variants.values()],
            note=" ".join(filter(None, notes)),
        )
        tables += [main, by_variant]
    return Sweep([*points, *prompted], tables)


def figure_3(scale, task, changes=(), seeds=SEEDS, turns_per_batch=None):
    """The paper's text varies the order, and its figure the window."""
    curves = {
        "model.order": ("Order", {"data.window": 10}),
        "data.window": ("Window", {"model.reset_each_window": True}),
    }
    points, tables = [], []
    for key, (name, fixed) in curves.items():
        rows = {f"{name} {n}": {**dict(changes), **fixed, key: n} for n in range(1, 10)}
        for row, own in rows.items():
            if turns_per_batch:  # Under a fixed number of steps, all then see as many turns.
                own["training.batch_size"] = round(turns_per_batch / own["data.window"])
            points += scale.points(row, task, 0, own, seeds, rate_factors=(1,))
        title = f"Figure 3: by {name.lower()}"
        tables.append(Table(title, _F1, rows=list(rows), plot_against=key))
    return Sweep(points, tables)


def unlabelled(scale, tasks):
    """`tasks` has each method's name. The rest of train joins the corpus's unlabelled turns."""
    points, tables = [], []
    for name in ("50", "100"):
        for method, task in tasks.items():
            rows = {f"{method} ({name}), labels alone": False, f"{method} ({name})": True}
            for row, is_used in rows.items():
                points += scale.points(row, task, BUDGETS[name], {"data.use_unlabelled": is_used})
            title = f"Unlabelled turns: {method}, {name} labelled windows"
            tables.append(Table(title, _SCORES, rows=list(rows)))
    return Sweep(points, tables)
