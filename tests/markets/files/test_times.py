from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from markets.domain.times import to_microseconds
from markets.files.decoding.sources import InputFile
from markets.files.reader import read_dataset

MOMENTS = st.datetimes(datetime(1901, 1, 1), datetime(2024, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001


@given(MOMENTS, st.sampled_from("T "), st.integers(0, 6), st.sampled_from(["", "Z", "+00:00"]))
def test_a_time_is_read_to_the_microsecond(moment, gap, digits, zone):
    text = moment.isoformat(gap, "microseconds")[: 20 + digits].rstrip(".")
    dataset = read_dataset(InputFile("f", f"question,p,outcome,submitted_at\na,0.5,yes,{text}{zone}\n".encode()))
    assert dataset.log.time.tolist() == [to_microseconds(datetime.fromisoformat(text + "Z"))]
