/** Says so if the page's modules did not run. It is a plain script in old syntax, since it is for browsers that cannot
 * parse them. */

addEventListener("load", function () {
  if (document.documentElement.hasAttribute("data-started")) return;
  document.documentElement.setAttribute("data-not-started", "");
});
