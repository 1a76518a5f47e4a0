"""The routes that voice platforms call as their tools' server, with one module for each platform."""
