// Takes the picture of the overview that the README shows.

import { remember, work } from "./sample.js";
import { Home, launch } from "./world.js";

const browser = await launch();
const home = new Home();
try {
  const shop = home.project("shop");
  remember(shop);
  work(shop);
  const page = await browser.newPage({ viewport: { width: 1200, height: 866 }, colorScheme: "light" });
  await page.goto(await shop.serve());
  await page.locator("#link", { hasText: "Live" }).waitFor();
  await page.screenshot({ path: process.argv[2] });
} finally {
  await browser.close();
  await home.close();
}
