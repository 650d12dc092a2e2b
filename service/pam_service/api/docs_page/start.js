SwaggerUIBundle({
  url: new URL("openapi.json", document.baseURI).href,
  dom_id: "#docs",
  tryItOutEnabled: true,
  validatorUrl: null, // by default the document's address is sent to another host
});
