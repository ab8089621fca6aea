//! Responses against the schemas of an OpenAPI document, and the bindings that one suggests.

use super::*;

const PETS: &str = r##"
openapi: 3.0.3
servers: [{url: "https://pets.example/v1"}]
paths:
  /pets:
    get:
      operationId: listPets
      parameters: [{name: kind, in: query}]
      responses:
        200: {content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Pet"}}}}}
    post:
      operationId: createPet
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
      responses:
        201: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
        409: {description: It exists.}
  /pets/{petId}:
    parameters: [{name: petId, in: path, required: true}]
    get:
      operationId: showPetById
      responses:
        2XX: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
    delete:
      operationId: deletePet
      responses: {204: {description: Gone.}}
components:
  schemas:
    Pet:
      type: object
      required: [name, password]
      properties:
        id: {type: integer, minimum: 0, exclusiveMinimum: true}
        name: {type: string, format: date-time, pattern: "^(?!x)"}
        password: {type: string, writeOnly: true}
        tag: {type: string, nullable: true}
        mother: {$ref: "#/components/schemas/Pet"}
"##;

#[test]
fn a_response_that_breaks_its_schema_fails() {
    let steps = "[steps.\"U: views\"]\nrequest = \"GET /v1/pets/7\"\n[steps.\"System: ok\"]\nstatus = 200";
    for (body, accept_null, words) in [
        (r#"{"name": "Rex", "tag": null, "mother": {"name": "Bo", "id": 1}}"#, false, ""),
        (r#"{"name": "Rex", "mother": {"name": 5}}"#, false, "at `/mother/name`"),
        (r#"{"name": "Rex", "id": 0}"#, false, "at `/id`"),
        (r#"{"name": "Rex", "tag": 1}"#, false, "at `/tag`"),
        (r#"{"name": "Rex", "mother": null}"#, false, "at `/mother`"),
        (r#"{"name": "Rex", "mother": null}"#, true, ""),
        (r#"{"name": null}"#, true, "at `/name`"),
        ("{}", false, "name"),
        ("<p>", false, "it is no JSON"),
    ] {
        let service = Service::new(move |seen| json(200, if seen.line == "GET /api.yaml" { PETS } else { body }));
        let bindings = format!("openapi = {{ served = \"/api.yaml\", accept_null = {accept_null} }}\n{steps}");
        assert_outcome(
            "U: views\nSystem: ok",
            &bindings,
            &service,
            if words.is_empty() { "pass" } else { "fail" },
            words,
        );
    }
}

#[test]
fn what_a_document_cannot_check_is_said() {
    let bindings = "openapi.file = \"api.yaml\"\n[steps.\"U: views\"]\nrequest = \"GET /PATH\"\n[steps.\"System: ok\"]\nstatus = 200";
    let desk = desk("U: views\nSystem: ok", &bindings.replace("PATH", "cats"));
    desk.write("api.yaml", PETS);
    let done = desk.run("check m.usage --http b.toml");
    assert!(done.status == 0 && done.err.contains("does not have GET /cats"), "{}", done.err);
    desk.write("b.toml", bindings.replace("PATH", "pets"));
    desk.write("api.yaml", PETS.replace("mother: {$ref: \"", "mother: {$ref: \"other.yaml"));
    desk.run("check m.usage --http b.toml").refused("bundle the document into one");
    desk.write("api.yaml", "a: 1");
    desk.run("check m.usage --http b.toml").refused("is no OpenAPI document");
}

#[test]
fn bind_proposes_what_a_document_suggests_and_leaves_the_rest_unbound() {
    let flow = "data id: number = 0\n--\nU: adds a pet called {name = \"Rex\"}\neither\nSystem: gives it the id {id into id}\nor\n\
        System: says that it exists already\nend\nU: views pet {id = id}\nSystem: shows {name = \"Rex\"}\n\
        U: lists the pets of the kind {kind = \"dog\"}\nU: removes pet {id = id}\nU: whistles";
    let desk = desk(flow, "");
    desk.write("api.yaml", PETS);
    assert_eq!(desk.run("bind m.usage --openapi api.yaml -o b.toml").status, 0);
    let drafted: Value = toml::from_str(&desk.read("b.toml")).unwrap();
    let expected = serde_json::json!({
        "U: adds a pet called {name}": {"request": "POST /v1/pets", "json": {"name": "{name}"}},
        "System: gives it the id {id}": {"status": 201, "args": {"id": "$.id"}},
        "System: says that it exists already": {"status": 409},
        "U: views pet {id}": {"request": "GET /v1/pets/{id}"},
        "System: shows {name}": {"status": "2xx", "args": {"name": "$.name"}},
        "U: lists the pets of the kind {kind}": {"request": "GET /v1/pets", "query": {"kind": "{kind}"}},
        "U: removes pet {id}": {"request": "DELETE /v1/pets/{id}"},
        "U: whistles": {},
    });
    assert_eq!(drafted["steps"], expected, "{}", desk.read("b.toml"));
    let done = desk.run("check m.usage --http b.toml --json").json();
    assert_eq!(done["diagnostics"].as_array().unwrap().len(), 1, "{done}");
    desk.write("b.toml", desk.read("b.toml") + "request = \"none\"\n");
    assert_eq!(desk.run("check m.usage --http b.toml").status, 0);
    desk.run("bind m.usage --openapi api.yaml -o b.toml").refused("--overwrite");
    std::fs::create_dir(desk.0.path().join("sub")).unwrap();
    desk.run("bind m.usage --openapi api.yaml -o sub/b.toml");
    assert!(desk.read("sub/b.toml").contains("openapi.file = \"../api.yaml\""));
}
