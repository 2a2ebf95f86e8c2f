"""From a profile to a data set, for rows or for a series."""

from collections.abc import Mapping

from layerbook.data.dataset import Dataset, check_roles, split_and_encode
from layerbook.data.folds import Fold
from layerbook.data.profile import Profile
from layerbook.data.series.dataset import prepare_series
from layerbook.data.table import Table


def prepared(profile: Profile, tables: Mapping[str, Table], fold: Fold | None = None) -> Dataset:
    check_roles(profile)
    if profile.data.series and not profile.data.has_a_sequence_a_row:
        return prepare_series(profile, tables, fold)
    return split_and_encode(profile, tables, fold)
