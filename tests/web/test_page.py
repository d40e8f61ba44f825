"""Each job, in Chromium."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from page_gestures import deliver, downloaded, open_job, pick, press, problem
from pdf_files import Pdf
from picture_files import exif_of
from PIL import Image
from PIL.ExifTags import Base as Tag
from playwright.sync_api import expect

import underprint as up
from underprint.pictures import load

HEIC = Path(__file__).parents[1] / "pictures/files/turned.heic"


def fact(job, name):
    return job.locator(f".facts dt:text-is('{name}') + dd")


def test_stamp_then_compare_then_read(page, coffee, encoded):
    job = open_job(page, "Stamp", encoded(coffee, "JPEG", quality=95), "coffee.jpg")
    job.get_by_label("Message").fill("é" * 65)
    expect(job.get_by_text("130 of 128 bytes")).to_be_visible()
    press(job, "Stamp it")
    expect(problem(job, "message")).to_contain_text("The message is 130 bytes")
    expect(job.get_by_label("Message")).to_be_focused()

    job.get_by_label("Message").fill("© Ann")
    job.get_by_label("Key").fill("house key")
    press(job, "Stamp it")
    name, data = downloaded(job)
    assert (name, up.read(data, key="house key").text) == ("coffee-stamped.jpg", "© Ann")
    expect(fact(job, "Look")).to_have_text(re.compile(r"Invisible \(0\.\d\d; lower is fainter\)"))

    job.get_by_role("slider", name="Before and after").fill("20")
    expect(job.get_by_alt_text("Before")).to_have_css("clip-path", "inset(0px 80% 0px 0px)")
    job.get_by_label("Difference").check()
    expect(job.get_by_text("What changed, magnified")).to_be_visible()
    press(job, "Close-up")
    expect(job.get_by_alt_text("The difference")).to_have_js_property("naturalWidth", 200)

    press(job, "Try reading it")
    expect(page.locator("#read .message")).to_have_text("© Ann")


def test_a_stamp_shows_the_size_and_area_that_it_was_made_for(page, cat, encoded):
    exif = exif_of({Tag.CameraSerialNumber: "BODY4711"})
    job = open_job(page, "Stamp", encoded(cat, "JPEG", quality=95, exif=exif), "cat.jpg")
    job.get_by_label("Message").fill("masked")
    job.get_by_role("radio", name="Print").check()
    job.get_by_label("Short side of the print").fill("0.01")
    press(job, "Stamp it")
    expect(problem(job, "print_size")).to_contain_text("needs a print of 1.5 cm or more, not 0.01")

    job.get_by_label("Short side of the print").fill("")
    job.get_by_role("radio", name="Subject only").check()
    job.get_by_text("More options").click()
    job.get_by_label("Save as").select_option("AVIF")
    press(job, "Stamp it")
    assert downloaded(job)[0] == "cat-stamped.avif"
    area = int(fact(job, "Stamped area").inner_text().removesuffix("% of the picture"))
    size = re.fullmatch(r"Print, (.*) cm or more", fact(job, "Made for").inner_text())[1]
    assert 50 <= area < 90
    assert float(size) == pytest.approx(2 * (100 / area) ** 0.5, abs=0.11)
    expect(job.locator(".result")).to_contain_text("Removed: serial numbers.")


def test_a_cover_is_shrunk_as_asked_and_can_still_be_compared(page, cat, encoded):
    job = open_job(page, "Hide", encoded(cat))
    job.get_by_label("Secret text").fill("small")
    job.get_by_label("No password").check()
    job.get_by_text("More options").click()
    job.get_by_label("Shrink the longer side").fill("150")
    expect(job.get_by_text(f"5 of {up.capacity(cat, max_size=150):,} bytes")).to_be_visible()
    press(job, "Hide it")
    assert load(downloaded(job)[1]).colour.shape == (100, 150, 3)
    expect(job.locator(".result")).to_contain_text("The cover was shrunk to 150×100.")
    job.get_by_label("Difference").check()
    expect(job.get_by_text("What changed, magnified")).to_be_visible()


def test_the_brush_lines_up_with_a_photo_that_exif_turns(page, coffee, encoded):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = encoded(np.rot90(coffee), "JPEG", quality=95, exif=exif)
    job = open_job(page, "Stamp", photo, "turned.jpg")
    job.get_by_role("radio", name="Brush").check()
    job.get_by_label("Size").fill("40")
    box = job.get_by_role("application").bounding_box()
    assert box["width"] / box["height"] == pytest.approx(600 / 400, abs=0.01)
    page.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + 0.25 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 0.25 * box["height"])
    page.mouse.up()
    expect(job.get_by_text("88% left for the stamp")).to_be_visible()

    job.get_by_label("Message").fill("masked")
    job.get_by_text("More options").click()
    job.get_by_label("Save as").select_option("png")
    press(job, "Stamp it")
    changed = (load(downloaded(job)[1]).colour != load(photo).colour).any(axis=2)
    assert not changed[25:175, 120:180].any()
    assert not changed[95:105, 45:255].any()
    assert changed[25:175, 420:480].mean() > 0.2
    assert changed[225:375, 120:180].mean() > 0.2


def test_a_stamp_by_keyboard_alone(page):
    def tab_to(control):
        for _ in range(30):
            page.keyboard.press("Tab")
            if control.evaluate("(element) => element === document.activeElement"):
                return
        raise AssertionError(f"Tab never reaches {control}")

    job = page.locator("#stamp")
    tab_to(page.get_by_role("tab", name="Stamp"))
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#detect")).to_be_visible()
    page.keyboard.press("ArrowRight")
    tab_to(job.get_by_role("button", name="Try a sample"))
    page.keyboard.press("Enter")
    expect(job.get_by_role("button", name="Replace")).to_be_focused()
    tab_to(job.get_by_label("Message"))
    page.keyboard.type("keys")
    tab_to(job.get_by_label("Everywhere"))
    page.keyboard.press("ArrowLeft")
    tab_to(job.get_by_role("application"))
    page.keyboard.press("Space")
    page.keyboard.press("Shift+ArrowUp")
    expect(job.get_by_text("97% left for the stamp")).to_be_visible()
    tab_to(job.get_by_role("button", name="Stamp it"))
    page.keyboard.press("Enter")
    expect(job.locator(".result")).to_be_focused()
    page.keyboard.press("Tab")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert up.read(download.value.path()).text == "keys"


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_read_outlines_a_delivered_picture_and_shows_its_message_as_text(
    page, stamped, encoded, kind
):
    screenshot = encoded(
        np.pad(stamped.pixels, ((50, 150), (200, 40), (0, 0)), constant_values=245)
    )
    job = open_job(page, "Read")
    with page.expect_request("**/api/read"):
        deliver(job.locator("h2"), kind, screenshot)
    expect(job.locator(".message")).to_have_text("<b>order</b> 8841")
    picture, outline = job.locator(".plate").bounding_box(), job.locator("polygon").bounding_box()
    scale = 840 / picture["width"]
    found = [outline["x"] - picture["x"], outline["y"] - picture["y"], outline["width"]]
    assert scale * np.array(found) == pytest.approx([200, 50, 600], abs=15)


def test_read_gives_each_stamp_of_a_pdf_with_its_page(page, stamped):
    blank, photo, pdf = Image.new("RGB", (40, 60), "white"), stamped.to_pil(), io.BytesIO()
    blank.save(pdf, "PDF", save_all=True, append_images=[photo, photo], quality=95)
    job = open_job(page, "Read", pdf.getvalue(), "scan.pdf")
    expect(job.locator(".finding .hint")).to_contain_text(["page 2", "page 3"])
    expect(job.get_by_text("Page 2 of 3")).to_be_visible()
    job.locator(".finding").last.get_by_role("button", name="Show").click()
    expect(job.get_by_text("Page 3 of 3")).to_be_visible()
    expect(job.locator("polygon")).to_have_count(1)


def test_hide_a_text_then_reveal_it(page, cat, encoded):
    text = "<img src=x onerror=alert(1)>\nsecond line ✓"
    job = open_job(page, "Hide", encoded(cat))
    job.get_by_label("Secret text").fill(text)
    expect(job.get_by_text(f"{len(text.encode())} of {up.capacity(cat):,} bytes")).to_be_visible()
    job.get_by_label("Password", exact=True).fill("correct horse")
    press(job, "Hide it")
    expect(problem(job, "password")).to_have_text("The two passwords differ.")
    job.get_by_label("Once more").fill("correct horse")
    press(job, "Hide it")
    assert up.reveal(downloaded(job)[1], password="correct horse").data == text.encode()

    press(job, "Try revealing it")
    job = page.locator("#reveal")
    job.get_by_label("Password").fill("wrong")
    press(job, "Reveal it")
    expect(problem(job, "password")).to_contain_text("password is wrong")
    job.get_by_label("Password").fill("correct horse")
    press(job, "Reveal it")
    assert job.locator(".message").inner_text() == text


def test_hide_a_picture_in_a_painting_then_reveal_it(page, cat, coffee, encoded):
    job = open_job(page, "Hide", encoded(cat[:192, :192]))
    job.get_by_role("radio", name="Picture").check()
    pick(job.locator("[data-secret=image]"), encoded(coffee[:64, :96]), "secret.png")
    job.get_by_label("Night").check()
    job.get_by_label("Password", exact=True).fill("p")
    job.get_by_label("Once more").fill("p")
    press(job, "Hide it")
    carrier = downloaded(job)[1]
    red, _, blue = load(carrier).colour.mean(axis=(0, 1))
    assert blue > red

    job = open_job(page, "Reveal", carrier)
    job.get_by_label("Password").fill("p")
    press(job, "Reveal it")
    assert np.array_equal(load(downloaded(job)[1]).colour, coffee[:64, :96])
    expect(job.get_by_alt_text("The hidden picture")).to_have_js_property("naturalWidth", 96)


def test_a_file_in_a_jpeg_arrives_byte_for_byte(page, coffee, encoded):
    job = open_job(page, "Hide", encoded(coffee, "JPEG", quality=90), "coffee.jpg")
    job.get_by_role("radio", name="File").check()
    pick(job.locator("[data-secret=file]"), bytes(range(256)), 'the "plans".bin')
    job.get_by_label("No password").check()
    job.get_by_label("Save as").select_option("jpeg")
    press(job, "Hide it")
    name, carrier = downloaded(job)
    secret = up.reveal(carrier, password=None)
    assert (name, secret.name) == ("coffee-copy.jpg", 'the "plans".bin')
    assert secret.data == bytes(range(256))

    job = open_job(page, "Reveal", carrier, name)
    press(job, "Reveal it")
    assert downloaded(job)[1] == secret.data


def test_a_revealed_file_is_only_ever_a_download(page, cat):
    script = b"<script>alert(1)</script>"
    carrier = up.hide(cat, data=script, name="../<i>page\u202e.html", password=None)
    job = open_job(page, "Reveal", carrier.encode("png"))
    press(job, "Reveal it")
    expect(job.locator("dd").first).to_have_text("<i>page_.html")
    assert downloaded(job)[1] == script
    expect(job.locator(".result")).not_to_contain_text("alert")


def test_detect_tells_a_clean_picture_from_a_full_one(page, coffee, encoded):
    job = open_job(page, "Detect", encoded(coffee))
    expect(job.get_by_role("heading", name="No traces found")).to_be_visible()
    noise = np.random.default_rng(0).integers(0, 2, coffee.shape, np.uint8)
    pick(job.locator(".stage"), encoded(coffee & 254 | noise), "full.png")
    expect(job.get_by_role("heading", name="Something may be hidden")).to_be_visible()
    expect(job.get_by_alt_text("Where the evidence lies")).to_be_visible()


def test_heic_gets_a_preview_and_junk_a_plain_refusal(page):
    job = open_job(page, "Stamp", HEIC.read_bytes(), "phone.heic")
    width = load(HEIC).colour.shape[1]
    expect(job.get_by_alt_text("The chosen picture")).to_have_js_property("naturalWidth", width)
    job.locator(".stage input[type=file]").set_input_files(__file__)
    expect(problem(job, "picture")).to_contain_text("Not a picture")


def test_the_page_waits_out_busy_and_says_when_the_server_is_gone(page, cat, encoded):
    busy = {"status": 503, "json": {"error": "busy", "field": None}}
    page.route("**/api/preview", lambda route: route.fulfill(**busy), times=1)
    job = open_job(page, "Reveal", encoded(cat))
    held = []
    page.route("**/api/reveal", lambda route: held.append(route))
    with page.expect_request("**/api/reveal"):
        press(job, "Reveal it")
    expect(job.get_by_role("progressbar")).to_be_visible()
    held[0].abort()
    expect(job.get_by_role("alert")).to_contain_text("Underprint is not running")
    expect(job.get_by_role("button", name="Reveal it")).to_be_visible()


def test_every_job_fits_a_narrow_screen_in_the_dark(page, cat, encoded):
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 24, 23)")
    for name in ("Stamp", "Read", "Verify", "Hide", "Reveal", "Detect"):
        open_job(page, name, encoded(cat[:24, :40]), "a long name " * 8 + ".png")
        assert page.evaluate("document.documentElement.scrollWidth") == 320, name


def test_a_pdf_is_stamped_without_the_settings_that_a_picture_left(page, cat, encoded):
    job = open_job(page, "Stamp", encoded(cat[:64, :64]))
    job.get_by_role("radio", name="Print").check()
    job.get_by_label("Short side of the print").fill("9")
    job.get_by_role("radio", name="Brush").check()
    job.get_by_text("More options").click()
    job.get_by_label("Save as").select_option("png")
    pdf = Pdf()
    pdf.page((pdf.image(cat), "225 0 0 150 100 500"), (pdf.image(cat[:9, :9]), "9 0 0 9 0 0"))
    pick(job.locator(".stage"), pdf.encode(), "flyer.pdf")
    expect(job.get_by_text("Each picture is stamped for its size")).to_be_visible()
    expect(job.get_by_text("Brush", exact=True)).to_be_hidden()
    job.get_by_label("Message").fill("flyer")
    press(job, "Stamp it")
    name, data = downloaded(job)
    assert (name, up.read(data).text) == ("flyer-stamped.pdf", "flyer")
    expect(job.locator(".result")).to_contain_text("1 of 2")
    expect(fact(job, "Made for")).to_have_text("Print, at 100% or more")
    expect(fact(job, "Look")).to_contain_text("lower is fainter")
    expect(job.locator(".result")).to_contain_text("Not stamped (9×9 on page 1): too small")


def test_back_and_forward_move_between_tabs_and_keep_the_work(page, cat, encoded):
    job = open_job(page, "Stamp", encoded(cat[:64, :64]))
    job.get_by_label("Message").fill("kept")
    open_job(page, "Hide")
    open_job(page, "Hide")
    page.go_back()
    expect(job.get_by_text("photo.png")).to_be_visible()
    expect(job.get_by_label("Message")).to_have_value("kept")
    page.go_forward()
    expect(page.locator("#hide")).to_be_visible()


def test_no_slip_loses_the_picture_the_brush_or_the_result(page, cat, encoded):
    def asks_before_leaving():
        return not page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")

    other, dialog = encoded(cat[:64, :64]), page.get_by_role("dialog")
    job = open_job(page, "Stamp", encoded(cat))
    assert not asks_before_leaving()
    deliver(job.get_by_label("Message"), "drop", other)
    expect(dialog).to_contain_text("Replace “photo.png”?")
    page.keyboard.press("Escape")

    job.get_by_role("radio", name="Brush").check()
    job.get_by_role("application").press("Space")
    share = job.get_by_text("left for the stamp").inner_text()
    job.get_by_label("Message").fill("kept")
    press(job, "Stamp it")
    expect(job.locator(".result")).to_be_visible()
    assert asks_before_leaving()
    deliver(job.locator(".plate"), "drop", b"a letter")
    expect(problem(job, "picture")).to_contain_text("“drop.png” was not opened. Not a picture")
    deliver(job.locator(".plate"), "drop", other)
    expect(dialog).to_contain_text("a result that is not yet downloaded, and your brushwork")
    press(dialog, "Keep it")
    press(job, "Remove")
    press(dialog, "Keep it")
    with page.expect_download() as download:
        job.locator("a[download]").click()
    assert up.read(download.value.path()).text == "kept"
    assert not asks_before_leaving()

    press(job, "Back to the settings")
    expect(job.get_by_text("left for the stamp")).to_have_text(share)
    deliver(job.locator(".plate"), "drop", other)
    press(dialog, "Replace it")
    expect(job.get_by_text("drop.png", exact=True)).to_be_visible()
    expect(job.get_by_text("100% left for the stamp")).to_be_visible()


def test_a_double_press_starts_one_job_and_does_not_cancel_it(page, cat, encoded):
    job, held = open_job(page, "Reveal", encoded(cat[:64, :64])), []
    page.route("**/api/reveal", lambda route: held.append(route))
    submit = job.get_by_role("button", name="Reveal it")
    where_cancel_comes = {"x": submit.bounding_box()["width"] - 25, "y": 15}
    for twice in (
        lambda: submit.dblclick(position=where_cancel_comes),
        lambda: [submit.press("Enter"), page.keyboard.press("Enter")],
        lambda: [job.get_by_label("Password").press("Enter") for _ in range(2)],
    ):
        twice()
        expect(job.get_by_role("button", name="Cancel")).to_be_visible()
        assert len(held) == 1
        press(job, "Cancel")
        expect(submit).to_be_focused()
        held.pop().abort()


def test_a_pasted_picture_becomes_the_secret_and_leaves_the_cover(page, cat, encoded):
    job = open_job(page, "Hide")
    job.get_by_role("radio", name="Picture").check()
    pick(job.locator(".stage"), encoded(cat[:64, :64]), "cover.png")
    deliver(job.get_by_role("button", name="Replace"), "paste", encoded(cat[:8, :8]))
    expect(job.locator("[data-secret=image] b")).to_have_text("paste.png")
    expect(job.locator(".caption b")).to_have_text("cover.png")


def test_a_key_from_try_reading_it_goes_with_its_picture(page, cat, stamped, encoded):
    job = open_job(page, "Stamp", encoded(cat))
    job.get_by_label("Message").fill("keyed")
    job.get_by_label("Key").fill("k")
    press(job, "Stamp it")
    press(job, "Try reading it")
    job = page.locator("#read")
    expect(job.locator(".message")).to_have_text("keyed")
    pick(job.locator(".stage"), stamped.encode("png"), "unkeyed.png")
    expect(job.locator(".message")).to_have_text("<b>order</b> 8841")
    expect(job.get_by_label("Key")).to_have_value("")

    refusal = {"status": 404, "json": {"error": "the library's <b>reason</b>", "field": None}}
    page.route("**/api/read", lambda route: route.fulfill(**refusal))
    job.get_by_label("Key").fill("typed")
    pick(job.locator(".stage"), encoded(cat[:64, :64]), "next.png")
    expect(job.locator(".result")).to_contain_text("The library's <b>reason</b>.")
    expect(job.get_by_label("Key")).to_have_value("typed")


def test_a_method_from_try_revealing_it_shows_and_goes_with_its_picture(page, cat, encoded):
    job = open_job(page, "Hide", encoded(cat[:64, :64]))
    job.get_by_text("More options").click()
    job.get_by_label("Method").select_option("weng")
    pick(job.locator("[data-secret=image]"), encoded(cat[64:128, :64]), "secret.png")
    job.get_by_label("No password").check()
    press(job, "Hide it")
    press(job, "Try revealing it")
    job = page.locator("#reveal")
    expect(job.get_by_text("photo-copy.png", exact=True)).to_be_visible()
    expect(job.locator("summary")).to_have_text("More options · Method: weng")

    # The button is pressed while the next picture is still on its way in.
    held = []
    page.route("**/api/preview", lambda route: held.append(route))
    with page.expect_request("**/api/preview"):
        deliver(job.locator(".plate"), "drop", up.hide(cat, data="hi", password=None).encode("png"))
    press(job, "Reveal it")
    held[0].continue_()
    expect(job.locator(".message")).to_have_text("hi")
    expect(job.locator("summary")).to_have_text("More options")


def test_a_phone_shows_progress_problems_and_every_result(page, cat, encoded):
    page.set_viewport_size({"width": 360, "height": 560})
    held = []
    page.route("**/api/read", lambda route: held.append(route))
    with page.expect_request("**/api/read"):
        job = open_job(page, "Read", encoded(cat[:, :200]))
    expect(job.locator(".progress")).to_be_in_viewport(ratio=0.99)
    corners = [[0, 0], [9, 0], [9, 9], [0, 9]]
    reading = {"hex": "", "corners": corners, "method": "modem", "page": None, "notes": []}
    held[0].fulfill(json={"readings": [reading | {"text": f"No. {n}"} for n in range(14)]})
    expect(job.get_by_role("heading", name="14 stamps found")).to_be_in_viewport(ratio=0.99)
    assert job.locator(".findings").evaluate("(list) => list.scrollHeight === list.clientHeight")

    job = open_job(page, "Hide", encoded(cat[:64, :64]))
    job.get_by_label("Save as").select_option("jpeg")
    job.get_by_label("Night").evaluate("(swatch) => { scrollTo(0, 0); swatch.click(); }")
    expect(problem(job, "format")).to_be_in_viewport(ratio=0.99)


def test_the_pages_own_files_are_missed_in_plain_words(page):
    page.route("**/sample.jpg", lambda route: route.abort())
    page.route("**/paintings/*", lambda route: route.abort())
    job = open_job(page, "Hide")
    press(job, "Try a sample")
    expect(job.get_by_role("alert")).to_contain_text("Underprint is not running")
    page.unroute("**/sample.jpg")
    press(job, "Try a sample")
    expect(job.get_by_text("astronaut.jpg", exact=True)).to_be_visible()
    job.get_by_label("Night").check()
    expect(job.get_by_role("alert")).to_contain_text("Underprint is not running")
