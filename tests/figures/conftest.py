from base64 import b64decode
from io import BytesIO

import matplotlib as mpl
import pytest
from bs4 import BeautifulSoup
from PIL import Image

import bayesteps as bs


@pytest.fixture(autouse=True)
def styled():
    with mpl.rc_context():
        bs.figures.style()
        yield


@pytest.fixture
def read():
    """Gives a shown figure's parsed HTML and its pictures."""

    def read(shown):
        page = BeautifulSoup(shown._repr_html_(), "html.parser")
        data = [b64decode(img["src"].removeprefix("data:image/png;base64,")) for img in page("img")]
        return page, [Image.open(BytesIO(png), formats=["PNG"]).convert("RGBA") for png in data]

    return read
