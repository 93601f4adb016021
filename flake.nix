{
  description = "The working memory of a team of coding agents";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";

  outputs =
    { self, nixpkgs }:
    let
      inherit (nixpkgs) lib;
      systems = [
        "x86_64-linux"
        "aarch64-linux"
        "x86_64-darwin"
        "aarch64-darwin"
      ];
      forEachSystem = make: lib.genAttrs systems (system: make nixpkgs.legacyPackages.${system});

      package = lib.importJSON ./package.json;
      lock = lib.importJSON ./package-lock.json;

      # The lock names no registry, so that it works behind a mirror. Nix needs a URL beside each hash.
      withUrl =
        path: entry:
        let
          name = entry.name or (lib.last (lib.splitString "node_modules/" path));
          resolved = "https://registry.npmjs.org/${name}/-/${baseNameOf name}-${entry.version}.tgz";
        in
        if entry ? integrity then entry // { inherit resolved; } else entry;
      packageLock = lock // {
        packages = lib.mapAttrs withUrl lock.packages;
      };
    in
    {
      packages = forEachSystem (pkgs: {
        default = pkgs.buildNpmPackage {
          pname = package.name;
          inherit (package) version;
          src = self;
          nodejs = pkgs.nodejs_22;
          npmDeps = pkgs.importNpmLock { inherit package packageLock; };
          inherit (pkgs.importNpmLock) npmConfigHook;
          npmPackFlags = [ "--ignore-scripts" ];

          # SQLite is compiled. DuckDB comes prebuilt, and on Linux has to be pointed at Nix's C++ library.
          nativeBuildInputs = [ pkgs.python3 ] ++ lib.optional pkgs.stdenv.hostPlatform.isLinux pkgs.autoPatchelfHook;
          buildInputs = [ pkgs.stdenv.cc.cc.lib ];
          autoPatchelfIgnoreMissingDeps = [ "libc.musl-*" ];

          meta = {
            inherit (package) description;
            license = lib.licenses.mit;
            mainProgram = "orlop";
          };
        };
      });

      devShells = forEachSystem (pkgs: {
        default = pkgs.mkShell {
          packages = [
            pkgs.nodejs_22
            pkgs.python3
            pkgs.git
            pkgs.zsh
            pkgs.fish
          ];
        };
      });
    };
}
