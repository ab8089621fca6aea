"""What `run --http`, k6 and Locust must each send and conclude. All that is expected follows from the reference.

A case is a model and its bindings. Each of its scenes is one test, or one round, against a service with fixed replies.
"""

import json
from html import escape
from typing import NamedTuple
from urllib.parse import quote_plus

SECRET = "s3cr3t/'\"\\+ é"
BIG = 2**53 + 1


class Reply(NamedTuple):
    status: int = 200
    body: object = ""
    headers: tuple = ()
    seconds: float = 0.0


# The connection is closed with no response, or in the middle of one.
DROP, CUT = Reply(-1), Reply(-2)


class Scene(NamedTuple):
    # What the service causes is an `error` of a test, and a failure under load: that is "error/fail".
    verdict: str
    # By the start of a request's line. A list gives its replies in turn, and then the last again. The default is 200.
    replies: dict
    # Those after the reset, each with any body after it.
    requests: list | None = None
    # In the message of a script.
    words: str = ""


class Case(NamedTuple):
    flow: str
    bindings: str
    scenes: list
    declarations: str = ""
    options: tuple = ()


def to(place, status=302):
    return Reply(status, headers=(("Location", place),))


def ok(body):
    return {"": Reply(200, body)}


ASK = '[steps."U: asks"]\nrequest = "GET /ask"\n'
ANSWER = '[steps."System: answers"]\nstatus = 200\n'
ODD = "a/b?c=d&e #%é+'"
ESCAPED = "a%2Fb%3Fc%3Dd%26e%20%23%25%C3%A9%2B%27"
SHOP = {
    "items": [
        {"id": 1, "name": "a'b", "price": 5, "tags": ["x"], "sold": False},
        {"id": 2, "name": "c", "price": 7.5, "tags": [], "sold": 0},
        {"id": 3, "name": "c", "price": "9", "inner": {"id": 4}},
    ],
    "limit": 7.5,
    "a.b": None,
}
# Each is a place, and what it gives in SHOP.
PLACES = [
    ("$.items[-1].id", 3),
    ("$['items'][0][\"name\"]", "a'b"),
    ("$.items[*].id", [1, 2, 3]),
    ("$..id", [1, 2, 3, 4]),
    ("first $..id", 1),
    ("count $.*", 3),
    ("count $['a.b']", 1),
    ("count $.items[3]", 0),
    ("count $.items.length", 0),
    ("count $.constructor", 0),
    ("$.items[?@.name == 'a\\'b'].id", [1]),
    ("$.items[?@.name == {name}].id", [2, 3]),
    ("$.items[?@.price > 5].id", [2]),
    ("$.items[?@.price <= $.limit].id", [1, 2]),
    ("$.items[?@.price != 5.0].id", [2, 3]),
    ("$.items[?@.name >= 'b'].id", [2, 3]),
    ("$.items[?@.sold == false].id", [1]),
    ("$.items[?@.sold].id", [1, 2]),
    ("$.items[?!@.tags[*]].id", [2, 3]),
    ("$.items[?@.no == @.nor].id", [1, 2, 3]),
    ("$.items[?@.no == null].id", []),
    ("$.items[?@.id == 1 || @.name == 'c' && !(@.id < 3)].id", [1, 3]),
    ("$.items[{index}].id", 2),
    ('text "price": (?P<it>\\d+\\.\\d)', "7.5"),
    ('text "(?:no|na)me":\\s"([^"\\s]{2,}?)"', "a'b"),
    ("text \\bl.m\\w*", "limit"),
    ("text (x)?null\\}$", "null}"),
    ("header content-LENGTH ^\\d$|^(\\d)", "2"),
    ("status", 200),
]

CASES = {
    "verdicts": Case(
        "U: pays\nif rich\nSystem: accepts {sum = 5}\nelse\nSystem: refuses\nend\nset rich = false",
        """
        [steps]
        "U: pays".request = "POST /pay"
        "System: accepts {sum}".args.sum = "$.sum"
        "System: refuses".where."$.ok" = false
        "System: is busy".status = 503
        """,
        [
            Scene("pass", ok('{"sum": 5.0}'), ["POST /pay"]),
            Scene("fail", ok({"sum": 6}), words="6"),
            Scene("fail", ok({"sum": "5"})),
            Scene("fail", ok({"ok": False}), words="refuses"),
            Scene("fail", ok({"ok": 0}), words="$.sum = null"),
            Scene("error", ok({"ok": False, "sum": 5}), words="ambiguous"),
            Scene("fail", ok("<p>"), words="status 200 to POST /pay"),
            Scene("fail", ok('{"sum": 5, "x": NaN}')),
            Scene("fail", {"": Reply(500, {"sum": 5})}, words="status 500"),
            Scene("inconclusive", {"": Reply(503)}, words="is busy"),
            Scene("error/fail", {"": DROP}, ["POST /pay"], "got no answer"),
            Scene("error/fail", {"": CUT}, ["POST /pay"], "got no answer"),
            Scene("error/fail", ok('{"sum": 5}' + " " * (32 << 20)), words="over 32 MB"),
            Scene("error/fail", {"POST /reset": Reply(500)}, [], "the reset failed"),
        ],
        "data rich: bool = true\ndefault inconclusive: is busy",
    ),
    "escaping": Case(
        f'U: sends {{v = "{ODD}"}} and {{n = 3}}\nU: fills {{yes = true}}\nU: writes',
        """
        headers.X-All = "{lane}-{takes}"
        [steps."U: sends {v} and {n}"]
        request = "PUT /a b/{v}?w={v}"
        query = { "k y" = ["{n}", "{null}", "{v}"], none = "{null}" }
        headers.X-Own = "<{n}>"
        json = { z = "{n}", "k{n}" = 2026-01-31, 1 = ["{v}", "{{{n}}}", 1.0, { "q\\"" = "{null}" }] }
        [steps."U: fills {yes}"]
        request = "POST /form"
        form = { v = "{v}", yes = "{yes}" }
        before = [{ request = "DELETE /draft" }]
        [steps."U: writes"]
        request = "REPORT /text"
        body = "<a>{v}</a>"
        headers.content-type = "text/xml"
        """,
        [
            Scene(
                "pass",
                {},
                [
                    f"PUT /a%20b/{ESCAPED}?w={ESCAPED}&k%20y=3&k%20y={ESCAPED} "
                    + f'{{"z":3,"k3":"2026-01-31","1":["{ODD}","{{3}}",1.0,{{"q\\"":null}}]}}',
                    "DELETE /draft",
                    f"POST /form v={ESCAPED}&yes=true",
                    f"REPORT /text <a>{ODD}</a>",
                ],
            ),
            Scene("fail", {"PUT": Reply(404)}, words="status 404 to PUT /a b/{v}"),
            Scene("fail", {"REPORT": Reply(404)}, words="status 404"),
            Scene("error/fail", {"DELETE": Reply(409)}, words="a request before this step failed"),
        ],
    ),
    "kept values": Case(
        "U: asks\nU: uses it\nU: follows",
        ASK
        + """
        keep = { id = "$.id", note = "$.note", link = "$.link" }
        [steps."U: uses it"]
        request = "POST /things/{id}"
        headers.X-Note = "{note}"
        json.id = "{id}"
        [steps."U: follows"]
        request = "GET {link}"
        """,
        [
            Scene(
                "pass",
                ok({"id": BIG, "note": "", "link": "x/../y z?a=1#b"}),
                ["GET /ask", f'POST /things/{BIG} {{"id":{BIG}}}', "GET /y%20z?a=1"],
            ),
            Scene(
                "pass", ok({"id": 1, "note": "", "link": "HERE/z"}), ["GET /ask", 'POST /things/1 {"id":1}', "GET /z"]
            ),
            Scene("error", ok({"id": 1, "note": "", "link": "AWAY/z"}), words="is not at"),
            Scene("error", ok({"id": 1, "note": "", "link": ""}), words="the link is empty"),
            Scene("error", ok({"id": 1, "note": "é"}), ["GET /ask"], "not ASCII"),
            Scene("error", ok({"id": "..", "note": ""}), ["GET /ask"], "would make the path another"),
            Scene("error", ok({"id": None, "note": ""}), ["GET /ask"], "would make the path another"),
            Scene("error", ok({"id": 1, "note": "a\r\nX: b"}), ["GET /ask"], "line break"),
            Scene("error", ok({"note": ""}), ["GET /ask"], "`{id}` has no value"),
        ],
    ),
    "redirects": Case(
        "U: posts\nSystem: answers",
        '[steps."U: posts"]\nrequest = "POST /a/b"\nbody = "x"\n' + ANSWER,
        [
            Scene("pass", {"POST /a/b": to("c?d")}, ["POST /a/b x", "GET /a/c?d"]),
            Scene("pass", {"POST /a/b": to("HERE/c", 307)}, ["POST /a/b x", "POST /c x"]),
            Scene("pass", {"POST /a/b": to("../../c/.", 303)}, ["POST /a/b x", "GET /c/"]),
            Scene("fail", {"POST /a/b": to("AWAY/c")}, ["POST /a/b x"], "status 302"),
            Scene("fail", {"POST /a/b": to("//AWAY_HOST/c")}, ["POST /a/b x"]),
            Scene("fail", {"POST /a/b": to("/\\AWAY_HOST/c")}, ["POST /a/b x"]),
            Scene("fail", {"POST /a/b": to("HERE@AWAY_HOST/c")}, ["POST /a/b x"]),
            Scene("fail", {"": to("/a/b", 308)}, ["POST /a/b x"] * 11, "more than 10 times"),
        ],
    ),
    "places": Case(
        'U: asks for {name = "c"} at {index = 1}\nSystem: answers',
        '[steps."U: asks for {name} at {index}"]\nrequest = "GET /ask"\n'
        + ANSWER
        + "has = ['$.items[1].sold', 'header Date']\nlacks = ['$[\"a.b\"]', '$.items[1].tags[*]', 'header X']\n"
        + "contains = '\"{name}\"'\n"
        + "".join(f"where.{json.dumps(place)} = {json.dumps(found)}\n" for place, found in PLACES),
        [
            Scene("pass", ok(SHOP)),
            Scene("fail", ok(SHOP | {"limit": 7}), words="$.limit].id = [1]"),
            Scene("fail", ok(json.dumps(SHOP) + "\n"), words="text (x)?null"),
            Scene("fail", {"": Reply(200, SHOP, (("X", "1"),))}, words="header X"),
        ],
    ),
    "responses of another kind": Case(
        "U: asks\nSystem: counts {n = 0}\nif n == 1\nSystem: warns of {n = n}\nend\n"
        "System: shows {tasks = 1}\nset n = 1",
        ASK
        + """
        keep.page = 'header X-Page'
        [steps]
        "System: counts {n}" = { args.n = "count $.all[*]", lacks = ["$.errors"] }
        "System: warns of {n}".where."$.warning" = "{n}"
        "System: shows {tasks}" = { contains = "{tasks} task", where."$.page" = "{page}" }
        """,
        [
            Scene(verdict, {"": Reply(200, {"all": [], "text": "1 task", "page": 2} | other, (("X-Page", page),))})
            for verdict, other, page in [
                ("pass", {}, "2"),
                ("pass", {"all": None, "errors": [], "text": "11 tasks, 1 task"}, "2"),
                ("pass", {"page": "12e4"}, "12e4"),
                ("fail", {"page": "2"}, "2"),
                ("fail", {"all": {}}, "2"),
                ("fail", {"errors": [0]}, "2"),
                ("fail", {"text": "11 tasks, é1 task"}, "2"),
                ("fail", {"warning": 9}, "2"),
            ]
        ],
        "data n: 0..1 = 0",
    ),
    "several steps in one response": Case(
        "U: asks\nif n == 1\nSystem: warns\nend\nSystem: answers\n"
        'System: thanks {who = "7"} {times = 7} times\nset n = 1',
        ASK
        + ANSWER
        + """
        [steps."System: warns"]
        contains = "low"
        [steps."System: thanks {who} {times} times"]
        args = { who = 'text Thanks, (\\w+)', times = 'text x(\\d+)' }
        """,
        [
            Scene("pass", ok("Thanks, 7 x7"), ["GET /ask"]),
            Scene("fail", ok("low. Thanks, 7 x7"), words="warns"),
            Scene("fail", ok("Thanks, 7 x8")),
            Scene("fail", ok("")),
        ],
        "data n: 0..1 = 0",
    ),
    "the system's choice and a capture": Case(
        "U: asks\neither\nSystem: queues it as {id into id}\nU: asks after {id = id}\nSystem: is {state = state}\n"
        "or\nSystem: ships it\nend",
        ASK
        + """
        [values.state]
        open = 0
        closed = 1
        [steps]
        "System: queues it as {id}" = { status = 202, args.id = 'header Location /(\\d+)$' }
        "System: ships it".status = 201
        "U: asks after {id}".request = "GET /orders/{id}"
        "System: is {state}" = { where."$.id" = "{id}", args.state = "$.state" }
        """,
        [
            Scene("pass", {"": Reply(201)}, ["GET /ask"]),
            *(
                Scene(
                    verdict, {"GET /ask": to("/orders/12", 202), "": Reply(200, body)}, ["GET /ask", "GET /orders/12"]
                )
                for verdict, body in [
                    ("pass", {"id": 12, "state": 0}),
                    ("fail", {"id": 13, "state": 0}),
                    ("fail", {"id": 12, "state": 1}),
                    ("fail", {"id": 12, "state": "open"}),
                ]
            ),
        ],
        "data id: number = 0\ndata state: open | closed = open",
    ),
    "a value that the system draws, and one to ignore": Case(
        "U: asks\nSystem: gives {code from Code}\nU: uses {code}\nSystem: takes {code}",
        ASK
        + """
        [actors.U]
        per = "{test}"
        [steps]
        "System: gives {code}".args.code = 'text code (\\w+)'
        "U: uses {code}".request = "POST /{code}"
        "System: takes {code}".where."$.code" = "{code}"
        "System: advertises".contains = "offer"
        """,
        [
            Scene(
                "pass", {"GET": Reply(200, "offer: code ab"), "": Reply(200, {"code": "ab"})}, ["GET /ask", "POST /ab"]
            ),
            Scene("fail", {"GET": Reply(200, "code ab"), "": Reply(200, {"code": "cd"})}, ["GET /ask", "POST /ab"]),
            Scene("fail", ok("code ef"), ["GET /ask"]),
            Scene("fail", ok("offer"), ["GET /ask"]),
        ],
        'default ignore: advertises\npool Code\nany: "ab", "cd"\nend',
    ),
    "asking again": Case(
        "U: adds\nSystem: counts {n = 2}\neventually 1s\nU: asks\nSystem: answers\neventually 1s\nseverity critical",
        ASK
        + ANSWER
        + """
        [steps]
        "U: adds".request = "POST /add"
        "System: counts {n}" = { request = "GET /all", args.n = "count $[*]" }
        """,
        [
            Scene(
                "pass",
                {"GET /all": [Reply(503), Reply(200, [1]), Reply(200, [1, 2])], "GET /ask": [Reply(404), Reply()]},
                ["POST /add", *["GET /all"] * 3, *["GET /ask"] * 2],
            ),
            Scene("fail", {"GET /all": Reply(200, [1])}, words="asked again"),
        ],
    ),
    "an answer that need not come": Case(
        "Given: a stock\nU: asks\nmaybe 50%\nSystem: mails {n = 2}\nU: reads\nend",
        ASK
        + """
        [steps]
        "Given: a stock".request = "PUT /stock"
        "System: mails {n}" = { request = "GET /mail/{n}", status = 200 }
        "U: reads".request = "POST /read"
        """,
        [
            Scene("pass", {}, ["PUT /stock", "GET /ask", "GET /mail/2", "POST /read"]),
            Scene("pass", {"GET /mail": Reply(404)}, ["PUT /stock", "GET /ask", "GET /mail/2"]),
            Scene("fail", {"GET /mail": Reply(500)}, words="status 500"),
            Scene("error/fail", {"PUT": Reply(500)}, ["PUT /stock"], "could not be set up"),
        ],
    ),
    "timers": Case(
        "U: asks\nSystem: answers\nwithin 1s\nU: waits",
        ASK + 'before = [{ request = "GET /form" }]\n' + ANSWER + '[steps."U: waits"]\nrequest = "GET /wait"',
        [
            Scene("pass", {"GET /form": Reply(seconds=1.1)}),
            Scene("fail", {"GET /ask": Reply(seconds=1.1)}, words="1s allowed"),
            Scene("error/fail", {"GET /wait": Reply(seconds=3)}, words="within 2s (--timeout)"),
        ],
        options=("--timeout", "2s"),
    ),
    "actors and secrets": Case(
        "parallel\ndo Ask\ndo Ask\nend\nV: looks",
        ASK
        + """
        [actors.U]
        bearer = "{token}"
        headers.X-Lane = "{lane}"
        [[actors.U.login]]
        request = "POST /login?key={env.KEY}"
        basic = { user = "{unique}", password = "{env.KEY}" }
        secret.token = "$.token"
        [actors.U.lanes.2]
        headers.X-Key = "{token}"
        login = [{ request = "POST /login", secret.token = "$.token" }]
        [steps]
        "System: greets {who}".args.who = "$.who"
        "V: looks" = { request = "GET /look?key={env.KEY}", redirects = false }
        """,
        [
            Scene(
                verdict,
                {
                    "POST /login": Reply(200, {"token": "t0ken-t0ken"}, (("Set-Cookie", "id=c00kie-c00kie-c00kie"),)),
                    "GET /ask": Reply(200, {"who": who}),
                    "GET /look": look,
                },
                words=words,
            )
            for verdict, who, look, words in [
                ("pass", "Ann", to("/elsewhere"), ""),
                ("fail", f"{SECRET} t0ken-t0ken c00kie-c00kie-c00kie", Reply(), "${KEY} ${TOKEN} ${ID}"),
                ("fail", f"{quote_plus(SECRET)} {escape(SECRET)} {json.dumps(SECRET)}", Reply(), "${KEY} ${KEY} "),
                ("fail", "x" * 215 + SECRET * 9, Reply(), ""),
                ("error/fail", "Ann", CUT, "GET /look?key={env.KEY} got no answer"),
            ]
        ],
        'actor V\nuse case Ask\nU: asks\nSystem: greets {who = "Ann"}\nend',
    ),
}
