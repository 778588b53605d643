"""0.1.0 let each run overwrite the device and operator of shapes that others shared. Results get their own back."""

from collections import defaultdict
from typing import Any
from uuid import uuid4

import msgspec
from django.db import migrations

from attribution.records.values import canonical, show_shape

BATCH = 500


class Why(msgspec.Struct):
    device: str | None = None
    profiled_device: str | None = None


class Logged(msgspec.Struct):
    operator: str | None
    shape: dict[str, Any]
    dtype: str | None
    device: str | None
    why: Why = msgspec.field(default_factory=Why)


def _said(detail: str) -> tuple[str, str, str, str]:
    logged = msgspec.json.decode(detail, type=Logged)
    slug = "-".join(str(logged.operator).casefold().split())[:200]
    device = logged.device or logged.why.profiled_device or logged.why.device or ""
    return slug, msgspec.json.encode(logged.shape).decode(), logged.dtype or "", device


def part_shapes(apps: Any, schema_editor: Any) -> None:
    Shape, WorkloadResult = apps.get_model("catalog", "Shape"), apps.get_model("runs", "WorkloadResult")
    users: dict[Any, dict[tuple[str, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
    for id, shape_id, detail in WorkloadResult.objects.values_list("id", "shape", "detail").iterator(BATCH):
        users[shape_id][_said(detail)].append(id)
    for shape in list(Shape.objects.all()):
        for number, ((slug, values, dtype, device), ids) in enumerate(users[shape.id].items()):
            sizes = {name: canonical(value) for name, value in msgspec.json.decode(values).items()}
            vars(shape).update(operator=slug, values=values, label=show_shape(sizes), dtype=dtype, device=device)
            shape.id = uuid4() if number else shape.id
            shape.save(force_insert=number > 0)
            for start in range(0, len(ids) if number else 0, BATCH):
                WorkloadResult.objects.filter(id__in=ids[start : start + BATCH]).update(shape=shape)


class Migration(migrations.Migration):
    dependencies = [("runs", "0004_toolchain"), ("catalog", "0003_shapes_as_logged")]

    operations = [migrations.RunPython(part_shapes)]
