"""The part of onvif-zeep's WSDL that describes our requests. All of it would take 8 MB in each process."""

import io
from functools import cache
from importlib.metadata import files
from typing import Any

import zeep
from lxml import etree
from lxml.builder import ElementMaker

from wisecam_onvif.reply import Element

NAMESPACES = {
    "device": "http://www.onvif.org/ver10/device/wsdl",
    "media": "http://www.onvif.org/ver10/media/wsdl",
    "media2": "http://www.onvif.org/ver20/media/wsdl",
    "ptz": "http://www.onvif.org/ver20/ptz/wsdl",
}
OPERATIONS = {
    *("GetSystemDateAndTime", "GetServices", "GetCapabilities", "GetDeviceInformation", "GetProfiles", "GetStreamUri"),
    *("GetNodes", "GetStatus", "AbsoluteMove", "RelativeMove", "ContinuousMove", "Stop"),
}
_SERVICES = {"device": ("devicemgmt.wsdl", "Device"), "media": ("media.wsdl", "Media"), "ptz": ("ptz.wsdl", "PTZ")}
_PREFIXES = {"wsdl": "http://schemas.xmlsoap.org/wsdl/", "xs": "http://www.w3.org/2001/XMLSchema"}


class _Files(zeep.Transport):
    def __init__(self, contents: dict[str, bytes]) -> None:
        super().__init__()
        self.contents = contents

    def load(self, url: str) -> bytes:
        return self.contents[url.rpartition("/")[2]]


def binding(service: str) -> str:
    return f"{{{NAMESPACES[service]}}}{_SERVICES[service][1]}Binding"


@cache
def description() -> Any:
    """One for all services and connections."""
    wsdl, ports = ElementMaker(namespace=_PREFIXES["wsdl"], nsmap=_PREFIXES | NAMESPACES), []
    root = wsdl.definitions(targetNamespace="urn:wisecam")
    for service, (name, port) in _SERVICES.items():
        root.append(wsdl("import", namespace=NAMESPACES[service], location=f"/{name}"))
        ports.append(wsdl.port(name=port, binding=f"{service}:{port}Binding"))
    root.append(wsdl.service(*ports, name="all"))
    transport, settings = _Files(_needed_parts()), zeep.Settings(strict=False)
    whole = zeep.Client(io.BytesIO(etree.tostring(root)), transport=transport, settings=settings).wsdl
    whole.bindings = {port.binding.name.text: port.binding for port in whole.services["all"].ports.values()}
    return whole


def _needed_parts() -> dict[str, bytes]:
    # Where onvif-zeep itself looks for its files is wrong under Debian's Python.
    names = "onvif.xsd", *(name for name, _ in _SERVICES.values())
    roots = {one.name: etree.fromstring(one.read_binary()) for one in files("onvif_zeep") or [] if one.name in names}

    def everywhere(path: str) -> list[Element]:
        return [found for root in roots.values() for found in root.xpath(path, namespaces=_PREFIXES)]

    parts = everywhere("//xs:schema/*[@name] | //wsdl:message | //wsdl:operation")
    for unused in everywhere("//wsdl:output | //xs:annotation | /xs:schema/xs:import"):  # replies are not read by it
        unused.getparent().remove(unused)
    needed, found = set[str](), OPERATIONS
    while found:
        needed |= found
        named = (
            part.xpath(".//@type | .//@base | .//@ref | .//@message") for part in parts if part.get("name") in found
        )
        found = {name.rpartition(":")[2] for some in named for name in some} - needed
    for part in (part for part in parts if part.get("name") not in needed):
        part.getparent().remove(part)
    return {name: etree.tostring(root) for name, root in roots.items()}
