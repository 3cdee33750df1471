/** The front page sends the takes that a recorder left unsent. */

import { loadPerson } from "./person/memory.js";
import { showUploads } from "./uploads/status.js";

loadPerson(); // which deletes a code whose time is up
showUploads().queue.restore();
