"""A sample of tables that are read a batch at a time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.inputs.layout.file_names import Key
from reportgen.inputs.layout.parts import Part, Parts
from reportgen.inputs.notes import Notes
from reportgen.inputs.sampling.account import account_of
from reportgen.inputs.sampling.bundles import Bundle, bundles_of, width_of_part
from reportgen.inputs.sampling.choice import choose
from reportgen.inputs.sampling.design import Design
from reportgen.inputs.sampling.roles import Roles, roles_in
from reportgen.inputs.sampling.shares import budget_of
from reportgen.inputs.sampling.survey import survey_of


def sample_of(parts: Parts, settings: Settings) -> Parts:
    notes = Notes()
    bundles, joined = bundles_of(parts, settings, notes)

    def with_joined(drawn: Mapping[Key, Part]) -> Parts:
        found = {**parts.found, **drawn}
        return replace(parts, found=found | {key: each.drawn(found, settings) for key, each in joined.items()})

    pilot = with_joined({key: part for bundle in bundles for key, part in bundle.pilot_parts.items()})
    roles = roles_in(pilot, settings)
    bundles = _with_training_table_in_step(bundles, roles)
    budget = budget_of(max(_width(bundle, pilot) for bundle in bundles))
    design = Design(survey_of(bundles, roles, budget), budget)
    drawn: dict[Key, Part] = {}
    matched = 0
    for bundle, chosen in choose(bundles, list(joined.values()), design).items():
        if bundle.lead.rows and not len(chosen.places):
            raise InputError(f"The sample holds no row of {bundle.lead.part.name}. Report on that table alone.")
        if len(chosen.places) < bundle.lead.rows or (chosen.weights != 1).any():
            drawn |= bundle.drawn(chosen.places, chosen.ranks, chosen.weights)
        matched += int((chosen.weights == 0).sum())
    said = account_of(design.survey.sizes.total(), design.units, design.steps, design.favoured, matched)
    return replace(with_joined(drawn), assumptions=(*said, *notes.assumptions))


def _width(bundle: Bundle, pilot: Parts) -> int:
    return sum(width_of_part(pilot.found[key]) for key in (*bundle.readers, *bundle.joined))


def _with_training_table_in_step(bundles: list[Bundle], roles: Roles) -> list[Bundle]:
    """Beside out-of-fold predictions, a `train` that turned out to hold the same rows is sampled with them."""
    train = next((bundle for bundle in bundles if bundle.split == "train"), None)
    held_out = next((bundle for bundle in bundles if bundle.split in ("val", None)), None)
    if not train or not held_out or train.lead.rows != held_out.lead.rows:
        return bundles
    if any(sheet.split == "train" for sheet in roles.stack.sheets):
        return bundles
    held_out.readers |= train.readers
    return [bundle for bundle in bundles if bundle is not train]
