// Not a module, so that it runs before the first paint and a chosen theme never flashes the other.

document.documentElement.dataset.theme = localStorage.getItem("proxyd.theme") ?? "";
