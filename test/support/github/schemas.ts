// Holds the mock GitHub to GitHub's published schemas. They take 400 MB, so they are not among the
// project's packages: `.ci/installers` puts them beside `gh`.
import fs from "node:fs";
import { createRequire } from "node:module";

const PLACEHOLDERS = {
  uri: "https://example.com/",
  "date-time": "2020-01-01T00:00:00Z",
  string: "",
  integer: 1,
  number: 1,
  boolean: false,
  array: [],
};

let loaded;

/** The schemas, loaded once. If they are missing, the test is skipped, except in CI. */
export function githubSchemas(context, gh) {
  try {
    loaded ??= new Schemas(createRequire(gh));
    return loaded;
  } catch (error) {
    if (error.code !== "MODULE_NOT_FOUND" || process.env.CI) throw error;
    context.skip("GitHub's schemas are not installed beside gh; see .ci/installers");
  }
}

class Schemas {
  /** `load` is a `require` that starts from the folder of `gh`. */
  constructor(load) {
    const file = load.resolve("@octokit/openapi/generated/api.github.com.json");
    this.rest = JSON.parse(fs.readFileSync(file, "utf8"), (_, value) => {
      // OpenAPI's `nullable` is not JSON Schema.
      if (value?.nullable !== true) return value;
      const { nullable, ...rest } = value;
      return { anyOf: [rest, { type: "null" }] };
    });
    const Ajv = load("ajv");
    this.ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
    this.ajv.addSchema({ components: { schemas: this.rest.components.schemas } }, "github");

    this.graphql = load("graphql");
    const folder = load.resolve
      .paths("graphql")
      .map((modules) => `${modules}/@octokit/graphql-schema`)
      .find(fs.existsSync);
    const text = fs.readFileSync(`${folder}/schema.graphql`, "utf8");
    this.graphqlSchema = this.graphql.buildSchema(text, { assumeValid: true });
  }

  #resolve(node) {
    if (!node?.$ref) return node;
    const keys = node.$ref.split("/").slice(1);
    return this.#resolve(keys.reduce((parent, key) => parent[key], this.rest));
  }

  #validators = new Map();

  #validate(schema, value, what) {
    if (!this.#validators.has(schema)) {
      const linked = JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"github#/'));
      this.#validators.set(schema, this.ajv.compile(linked));
    }
    const validate = this.#validators.get(schema);
    if (!validate(value)) throw new Error(`${what}: ${this.ajv.errorsText(validate.errors)}`);
  }

  #operation(route) {
    const [method, path] = route.split(" ");
    const operation = this.rest.paths[path]?.[method.toLowerCase()];
    if (!operation) throw new Error(`GitHub has no route ${route}`);
    return operation;
  }

  /** Throws unless GitHub documents this request. `route` is written as in its documents. */
  checkRequest(route, query, body) {
    const { parameters = [], requestBody } = this.#operation(route);
    const known = parameters.map((each) => this.#resolve(each));
    for (const [name, text] of query) {
      const { schema } = known.find((each) => each.in === "query" && each.name === name) ?? {};
      if (!schema) throw new Error(`${route} has no parameter ${name}`);
      this.#validate(schema, schema.type === "integer" ? Number(text) : text, `${route} ${name}`);
    }
    if (!requestBody) return;
    const { schema } = requestBody.content["application/json"];
    this.#validate(schema, body, route);
    const unknown = Object.keys(body).find((key) => !schema.properties[key]);
    if (unknown) throw new Error(`${route} has no field ${unknown}`);
  }

  /** Adds the required fields that `partial` lacks, and throws unless the result is a valid reply. */
  reply(route, status, partial) {
    const response = this.#resolve(this.#operation(route).responses[status]);
    if (!response) throw new Error(`${route} does not answer ${status}`);
    const schema = response.content?.["application/json"]?.schema;
    if (!schema) return partial;
    const whole = this.#complete(schema, partial);
    this.#validate(schema, whole, `The reply to ${route}`);
    return whole;
  }

  #complete(node, given) {
    const schema = this.#resolve(node);
    if (given === null) return null;
    const choices = schema.anyOf ?? schema.oneOf ?? schema.allOf;
    if (choices && !schema.properties) {
      if (given === undefined && choices.some(({ type }) => type === "null")) return null;
      const fitting = choices.find((each) => this.#resolve(each).type === typeof given);
      return this.#complete(fitting ?? choices[0], given);
    }
    if (Array.isArray(given)) return given.map((item) => this.#complete(schema.items, item));
    if (!schema.properties)
      return (
        given ?? schema.enum?.[0] ?? PLACEHOLDERS[schema.format] ?? PLACEHOLDERS[schema.type] ?? {}
      );
    const keys = new Set([...(schema.required ?? []), ...Object.keys(given ?? {})]);
    return Object.fromEntries(
      [...keys].map((key) => {
        if (!schema.properties[key]) throw new Error(`${schema.title} has no field ${key}`);
        return [key, this.#complete(schema.properties[key], given?.[key])];
      }),
    );
  }

  /** Runs a query on GitHub's schema, which checks both the query and what `root` answers. */
  async execute({ query, variables }, root) {
    const result = await this.graphql.graphql({
      schema: this.graphqlSchema,
      source: query,
      variableValues: variables,
      rootValue: root,
    });
    const fault = result.errors?.find(({ originalError }) => !originalError?.type);
    if (fault) throw fault;
    const errors = result.errors?.map(({ message, originalError: { type } }) => ({
      type,
      message,
    }));
    return { data: result.data, errors };
  }
}
