"""Short ways to ask what a check found."""

from trueup import api


def warnings(**options):
    return [finding for finding in api.check(**options).findings if finding.severity != "note"]


def warned(**options):
    return [finding.code for finding in warnings(**options)]


def noted(**options):
    return [finding.code for finding in api.check(**options).findings if finding.severity == "note"]


def about_z(*degrees, every=10):
    return {1 + every * place: (0, 0, angle) for place, angle in enumerate(degrees)}
