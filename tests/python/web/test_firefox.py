"""A reader's and a reviewer's way through the pages, in Firefox."""

import shutil

import pytest
import services
from marionette_driver import By
from marionette_driver.marionette import Marionette


@pytest.fixture
def firefox(tmp_path):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    assert path, "this test needs `firefox` on PATH"
    (port,) = services.free_ports(1)
    offline = {"network.dns.disabled": True, "network.proxy.type": 0}
    files = {"workspace": str(tmp_path), "gecko_log": str(tmp_path / "gecko.log")}
    driver = Marionette(bin=path, port=port, headless=True, prefs=offline, **files)
    try:
        driver.start_session()
        driver.timeout.implicit = 30
        yield driver
    finally:
        driver.cleanup()


def test_a_record_is_found_corrected_and_signed_for(own_project, firefox):
    def find(xpath):
        return firefox.find_element(By.XPATH, xpath)

    with own_project.serve() as server:
        firefox.navigate(server.sign_in)
        find("//button[.='Sign out']")
        firefox.navigate(f"{server.url}#/search?release=places@2&q=istanbul")
        find("//td/a[.='IST']").click()
        find("//summary[.='Propose a correction']").click()
        find("//label[contains(., 'name')]/textarea").send_keys(" City")
        find("//label[.='Reason']/textarea").send_keys("As the sign has it")
        find("//button[.='Propose these values']").click()
        assert find("//ins//mark").get_property("textContent") == " City"
        find("//input[@type='file']").send_keys(str(own_project.home / "id_ed25519"))
        find("//*[.='key loaded']")
        find("//button[.='Sign and approve']").click()
        find("//button[.='Record the decision']")
    (proposal,) = own_project.menba("curate", "list")["proposals"]
    assert (proposal["reason"], proposal["approvals"]) == ("As the sign has it", 1)
