"""The sentences that lead each part of a comparison across devices."""

from statistics import median

from attribution.records.messages import Message, paragraph
from attribution.timing.noise import TIE
from attribution.transfer.report import FirstTries, Outcome, Portability, SharedShape


def headline(portability: Portability) -> Message:
    """Over all shapes."""
    shapes = portability.shapes
    if not shapes:
        return Message("transfer.no_shared_shape")
    copies = [outcome for shape in shapes for outcome in shape.copies]
    spread = Message("transfer.over_shapes", count=len(shapes)) if len(shapes) > 1 else None
    return paragraph([_decision(shapes, copies), *_copying(copies), spread])


def _decision(shapes: list[SharedShape], copies: list[Outcome]) -> Message:
    if all(one.is_tie for one in copies):
        return Message("transfer.copy")
    if all(shape.portable and shape.portable.worst[1] <= TIE for shape in shapes):
        return Message("transfer.share")
    return Message(
        "transfer.tune" if any(one.status != "not_run" and not one.is_tie for one in copies) else "transfer.cannot_tell"
    )


def _copying(copies: list[Outcome]) -> list[Message | None]:
    losses = [one.loss for one in copies if one.loss is not None]
    failed, not_run = (sum(one.status == status for one in copies) for status in ("failed", "not_run"))
    return [
        Message("transfer.copying", median=median(losses), worst=max(losses)) if losses else None,
        Message("transfer.copies_failed", count=failed, total=len(copies)) if failed else None,
        Message("transfer.copies_not_run", count=not_run, total=len(copies)) if not_run else None,
    ]


def portable_text(shape: SharedShape) -> Message:
    if shape.portable is None:
        return Message("transfer.no_portable")
    device, loss = shape.portable.worst
    return Message("transfer.portable" if loss else "transfer.portable_best", device=device, loss=loss)


def parameters_text(shape: SharedShape) -> Message:
    named = {advice: shape.named(advice) for advice in ("tune", "unknown", "fix")}
    return paragraph(Message(f"transfer.names_{advice}", names=names) for advice, names in named.items() if names)


def first_tries_text(tries: FirstTries, size: int) -> Message:
    outcomes, budget = tries.outcomes(size), tries.budget(size)
    failed, unjudged = ([name for name, one in outcomes.items() if one.status == s] for s in ("failed", "not_run"))
    sentences = [Message("transfer.try_first", count=size, tried=tries.tried)]
    if budget.worst_loss is not None:
        worst = next(name for name, one in outcomes.items() if one.loss == budget.worst_loss)
        code = "transfer.left_out" if budget.worst_loss else "transfer.left_out_found"
        sentences.append(Message(code, mean=budget.expected_loss, worst=budget.worst_loss, device=worst))
    sentences += [Message("transfer.left_out_failed", devices=failed)] if failed else []
    sentences += [Message("transfer.left_out_unjudged", devices=unjudged)] if unjudged else []
    return paragraph([*sentences, None if outcomes else Message("transfer.one_device")])
