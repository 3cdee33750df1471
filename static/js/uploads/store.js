/** Unsent takes in IndexedDB, so that they outlive a reload. */

/** @typedef {import("./queue.js").Item} Item */

const TABLE = "unsent";

/** @template T @param {IDBTransactionMode} mode @param {(table: IDBObjectStore) => IDBRequest<T>} act @returns {Promise<T>} */
function transact(mode, act) {
  return new Promise((resolve, reject) => {
    // Opened each time: Safari drops a connection that was open while the page slept.
    const opening = indexedDB.open("akylai", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore(TABLE, { keyPath: "id" });
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction(TABLE, mode);
      const action = act(transaction.objectStore(TABLE));
      transaction.oncomplete = () => resolve(action.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  });
}

/** @type {import("./queue.js").Store} */
export const store = {
  all: () => transact("readonly", (table) => table.getAll()),
  put: (item) => transact("readwrite", (table) => table.put(item)),
  remove: (id) => transact("readwrite", (table) => table.delete(id)),
};
