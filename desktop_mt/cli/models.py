"""`models`."""

import json
from argparse import Namespace

import msgspec

from desktop_mt.cli.terminal import languages, print_table, progress, say
from desktop_mt.errors import UserError
from desktop_mt.store import hub
from desktop_mt.store.catalogue import Catalogue
from desktop_mt.text.languages import Direction


def models(arguments: Namespace) -> None:
    catalogue = Catalogue()
    match arguments.action:
        case "list":
            _list(catalogue, as_json=arguments.json)
        case "available":
            rows = [
                [o.name, o.direction.name, f"about {o.megabytes} MB", o.licence] for o in hub.OFFERS
            ]
            print_table([["Name", "Languages", "Download", "Licence"], *rows])
            say(hub.ADVICE)
        case "add":
            _add(catalogue, arguments)
        case "export":
            catalogue.export(arguments.name, arguments.file)
        case "remove":
            catalogue.remove(arguments.name)
        case "rename":
            catalogue.rename(arguments.name, arguments.new_name)
        case "show":
            print(catalogue.find(arguments.name).card or "This model has no card.")
        case "default":
            source, target = languages(arguments)
            directions = catalogue.find(arguments.name).directions
            fitting = [
                d for d in directions if source in (None, d.source) and target in (None, d.target)
            ]
            if not fitting:
                raise UserError(f"“{arguments.name}” does not translate between those languages.")
            for direction in fitting:
                catalogue.set_default(arguments.name, direction)


def _list(catalogue: Catalogue, *, as_json: bool) -> None:
    entries = catalogue.entries()
    for problem in catalogue.problems:
        say(problem)
    if as_json:
        described = [
            {
                "name": entry.name,
                "directions": entry.manifest.directions,
                "default_for": [*map(str, catalogue.default_for(entry))],
                "architecture": msgspec.to_builtins(entry.manifest.architecture)["kind"],
                "megabytes": round(entry.megabytes, 1),
                "licence": entry.manifest.licence,
                "parent": entry.manifest.parent,
                "scores": msgspec.to_builtins(entry.manifest.scores),
                "bundled": entry.bundled,
                "folder": str(entry.folder),
            }
            for entry in entries
        ]
        print(json.dumps(described, ensure_ascii=False, indent=2))
    else:
        print_table([catalogue.HEADINGS, *map(catalogue.describe, entries)])


def _add(catalogue: Catalogue, arguments: Namespace) -> None:
    from desktop_mt.store.importing import add_model

    source, target = languages(arguments)
    if bool(source) != bool(target):
        raise UserError("Give both --from and --to, or neither.")
    direction = Direction(source, target) if source and target else None
    with progress("Adding") as monitor:
        entry = add_model(
            catalogue,
            arguments.origin,
            monitor,
            name=arguments.name,
            direction=direction,
            compact=arguments.compact,
        )
    print(f"Added “{entry.name}”: {entry.languages}.")
