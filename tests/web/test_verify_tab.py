"""Making keys, signing and verifying, in Chromium."""

from playwright.sync_api import expect


def test_a_portrait_is_signed_and_then_verified(page, astronaut, encoded, tmp_path):
    (portrait := tmp_path / "portrait.png").write_bytes(encoded(astronaut[:329, 90:346]))
    job = page.locator("#stamp")
    job.locator(".stage input[type=file]").set_input_files(portrait)
    expect(job.locator(".plate img")).to_be_visible()
    job.get_by_label("Sign it").check()
    job.get_by_role("button", name="Make new keys").click()

    def save(link):
        with page.expect_download() as download:
            job.get_by_role("link", name=link).click()
        download.value.save_as(path := tmp_path / download.value.suggested_filename)
        return path

    private, public = save("issuer.key"), save("issuer.pub")
    job.get_by_role("button", name="Back to the settings").click()
    job.locator("[data-field=sign] input[type=file]").set_input_files(private)
    job.get_by_label("Message", exact=True).fill("<b>4471</b>")
    job.get_by_role("button", name="Stamp it").click()
    card = save("Download")

    page.get_by_role("tab", name="Verify").click()
    job = page.locator("#verify")
    job.get_by_role("button", name="Scan with the camera").click()
    expect(job.get_by_role("alert")).to_contain_text(".pub file first")
    job.locator("[data-field=public_key] input").set_input_files(public)
    job.locator(".stage input[type=file]").set_input_files(card)
    expect(job.get_by_role("heading", name="Genuine")).to_be_visible()
    expect(job.get_by_text("<b>4471</b>")).to_be_visible()
    expect(job.get_by_alt_text("The found picture")).to_be_visible()
    job.locator("[value=original]").check()
    expect(job.locator(".result")).to_have_count(0)


def test_a_picture_needs_one_thing_to_be_checked_against(client, cat, encoded):
    answer = client.post("/api/verify", files={"picture": encoded(cat)})
    assert (answer.status_code, answer.json()["field"]) == (422, "public_key")
