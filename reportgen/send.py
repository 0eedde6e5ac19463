"""Sends a written email through the user's SMTP server."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from email import message_from_bytes
from email.errors import MessageError
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import getaddresses
from pathlib import Path

from reportgen import smtp
from reportgen.core.errors import InputError
from reportgen.smtp import PREFIX

NO_DOMAIN = "reportgen.invalid"
_HOST_NAME = re.compile(r"[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+")


def send(path: Path, to: Sequence[str], sender: str | None = None) -> list[str]:
    """Returns the addresses that it went to. Raises InputError unless the server accepted all of them."""
    server, recipients = smtp.server_of(os.environ), _addresses(to, "--to")
    if not (sender := sender or os.environ.get(PREFIX + "FROM")):
        raise InputError(f"There is no sender. Pass --from ADDRESS or set {PREFIX}FROM.")
    author, *others = _addresses([sender], "--from")
    if others:
        raise InputError(f"--from is {sender!r}, but a message has one sender. Give one address.")
    content, domain = _read(path), _public_name(author)
    message = _parse(content, path)
    # The same on a retry, so that a mailbox that has the message already can drop the copy.
    identity = hashlib.sha256(author.addr_spec.encode() + content).hexdigest()[:32]
    for header, value in {"From": author, "To": recipients, "Message-ID": f"<{identity}@{domain}>"}.items():
        del message[header]
        message[header] = value
    addresses = list(dict.fromkeys(recipient.addr_spec for recipient in recipients))
    if refused := smtp.deliver(server, domain, message, author.addr_spec, addresses):
        reasons = "; ".join(f"{address} ({server.reply(*reply)})" for address, reply in refused.items())
        reached = ", ".join(address for address in addresses if address not in refused)
        outcome = f"The message was sent to {reached}" if reached else "Nothing was sent"
        passing = all(400 <= code < 500 for code, _ in refused.values())
        remedy = "Try those again later" if passing else "Check the refused addresses"
        raise InputError(f"The server refused {reasons}. {outcome}. {remedy}.")
    return addresses


def _public_name(author: Address) -> str:
    """The sender's domain. Relays refuse a loopback address or a bare word, and the machine's own name is private."""
    with suppress(UnicodeError):
        if _HOST_NAME.fullmatch(domain := author.domain.encode("idna").decode()):
            return domain
    return NO_DOMAIN


def _addresses(given: Sequence[str], option: str) -> list[Address]:
    addresses = []
    for text in given:
        try:
            if not text.isprintable() or not text.strip():
                raise ValueError(text)
            addresses += [_address(name, address) for name, address in getaddresses([text])]
        except (ValueError, IndexError, MessageError):
            raise InputError(f"{option} is {text!r}, which is no address. Give one like name@example.com.") from None
    return addresses


def _address(name: str, address: str) -> Address:
    """The library's parser takes only ASCII before the @, so it checks a stand-in."""
    local, _, domain = address.rpartition("@")
    if local.isascii():
        return Address(name, addr_spec=address)
    Address(addr_spec=re.sub(r"[^ -~]", "x", address))
    return Address(name, local.strip('"'), domain)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Check the path.") from error


def _parse(content: bytes, path: Path) -> EmailMessage:
    message = message_from_bytes(content, EmailMessage, policy=SMTP)
    if "Subject" not in message or any(part.defects for part in message.walk()):
        raise InputError(f"{path} is not a whole email. Write one with `reportgen build RUN -o report.eml`.")
    return message
