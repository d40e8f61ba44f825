"""The page with a ledger: deliveries to several recipients, and Read naming one."""

import zipfile

import pytest
from playwright.sync_api import expect

import underprint as up


@pytest.fixture(scope="module")
def server(tmp_path_factory, serve):
    folder = tmp_path_factory.mktemp("recipients")
    with serve(folder, "--no-browser", "--ledger", folder / "sales.db") as running:
        yield running


def test_each_recipient_gets_a_folder_and_read_names_them(page, server, cat, encoded):
    def give(job, name, data):
        file = {"name": name, "mimeType": "image/png", "buffer": data}
        page.locator(f"#{job} .stage input[type=file]").set_input_files(file)

    give("stamp", "cat.png", encoded(cat[:200, 100:300]))
    page.get_by_role("button", name="Stamp it").click()
    expect(page.get_by_role("alert")).to_have_text("Name at least one recipient.")
    page.get_by_role("textbox", name="Recipients").fill("Ana\n\n ../<b>Bo</b> \nAna")
    page.get_by_role("button", name="Stamp it").click()
    expect(page.locator(".result li")).to_have_text(["Ana", "../<b>Bo</b>"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        first, second = archive.namelist()
        assert first == "Ana/cat.png" and second.count("/") == 1 and second[0] == "_"
        leaked = archive.read(second)
    records = up.Ledger(server.log.with_name("sales.db"))
    assert [(r.label, r.file) for r in records] == [("Ana", "cat.png"), ("../<b>Bo</b>", "cat.png")]

    page.get_by_role("tab", name="Read").click()
    give("read", "found.png", leaked)
    expect(page.locator("#read .message")).to_have_text("../<b>Bo</b>")
    expect(page.locator("#read .finding")).to_contain_text("Recipient of cat.png")
