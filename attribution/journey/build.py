"""Put a journey together from its files. The command line and the job both call `build_journey`."""

from collections.abc import Sequence

from attribution.journey.options import JourneyOptions
from attribution.journey.results import Journey
from attribution.records.profile import Profile
from attribution.records.readings import Readings
from attribution.records.steps import Steps


def build_journey(files: Sequence[tuple[str, Profile | Readings | Steps]], options: JourneyOptions) -> Journey:
    raise NotImplementedError
