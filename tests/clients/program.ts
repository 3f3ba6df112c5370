// A user's program. It must compile strictly against the generated types, and then run.
import createClient from "openapi-fetch";
import type { components, operations, paths } from "./cornerpoint.js";

declare const process: { argv: string[] };
type Schemas = components["schemas"];
type Form = operations["search_by_image"]["requestBody"]["content"]["multipart/form-data"];

const client = createClient<paths>({ baseUrl: process.argv[2] });
const params = { path: { name: "demo" } };

const byCase = await client.POST("/v1/collections/{name}/search", {
  params,
  body: { case_id: "synthetic-001" },
});
const refined = await client.POST("/v1/collections/{name}/feedback", {
  params,
  body: { case_id: "synthetic-001", method: "mlrf", votes: [{ id: "synthetic-002", vote: 0 }] },
});

const photograph = await client.GET("/v1/collections/{name}/cases/{id}/image", {
  params: { path: { name: "demo", id: "synthetic-007" } },
  parseAs: "blob",
});
const byImage = await client.POST("/v1/collections/{name}/search/image", {
  params,
  body: { image: "", options: { limit: 3 } }, // The generator types a file as a string.
  bodySerializer(body) {
    const form = new FormData();
    form.set("image", photograph.data!);
    form.set("options", JSON.stringify(body.options));
    return form;
  },
});

// @ts-expect-error: a limit is a number.
const wrongType: Form["options"] = { limit: "3" };
// @ts-expect-error: there is no such field.
const misspelled: Schemas["Query"] = { caseid: "x" };

console.log(
  JSON.stringify({
    by_case: byCase.data?.neighbors.length,
    combine: refined.data?.combine,
    by_image: byImage.data?.neighbors.length,
    nearest: byImage.data?.neighbors[0].id,
  }),
);
