"""Sets the switch that leaves an object or a collection out of exports."""

from typing import Any

from ...errors import EditError
from ..scope.export_filter import LEAVE_OUT


def set_left_out(block: Any, is_left_out: bool) -> None:
    if block.library is not None:
        raise EditError(f"{block.name} is linked from {block.library.name}, so leave it out there")
    if is_left_out:
        block[LEAVE_OUT] = True
    elif LEAVE_OUT in block:
        del block[LEAVE_OUT]
    block.update_tag()
