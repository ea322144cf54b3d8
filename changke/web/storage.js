// Browsers may deny storage to a framed page. The pages then work without remembering.

function store(area) {
  return {
    get(name) {
      try {
        return window[area].getItem(`changke.${name}`);
      } catch {
        return null;
      }
    },
    set(name, value) {
      try {
        if (value === null) window[area].removeItem(`changke.${name}`);
        else window[area].setItem(`changke.${name}`, value);
      } catch {
        // Denied, as above.
      }
    },
  };
}

export const inBrowser = store("localStorage");
export const inTab = store("sessionStorage");
