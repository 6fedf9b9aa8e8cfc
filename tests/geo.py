"""A small MaxMind database of the ranges for documentation. `python -m tests.geo` writes the example's copy."""

from mmdb_writer import MMDBWriter
from netaddr import IPSet

from tests.helpers import EXAMPLES

PLACES = {
    "192.0.2.0/24": ("GB", "Leeds", 53.8, -1.55),
    "198.51.100.0/24": ("JP", "Osaka", 34.69, 135.5),
    "2001:db8::/32": ("BR", "Recife", -8.05, -34.9),
}


def write_database(path):
    writer = MMDBWriter(
        ip_version=6, ipv4_compatible=True, database_type="Made-up-City", description="Made up"
    )
    for network, (country, city, latitude, longitude) in PLACES.items():
        location = {"latitude": latitude, "longitude": longitude}
        writer.insert_network(
            IPSet([network]),
            {"country": {"iso_code": country}, "city": {"names": {"en": city}}, "location": location},
        )
    writer.to_db_file(str(path))


if __name__ == "__main__":
    write_database(EXAMPLES / "pipelines/lookups/cities.mmdb")
